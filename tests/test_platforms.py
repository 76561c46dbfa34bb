"""What macOS and Windows need, as far as any system can show it."""

import re
from pathlib import Path

import pytest

from jolli_server import files, processes
from jolli_server.features.hosts.table import hosts
from jolli_server.store import bank
from support.memories import remember


@pytest.mark.parametrize(
    ("branch", "folder"),
    [
        ("aux", "_aux"),
        ("COM1.x", "_COM1.x"),
        ("console", "console"),
        ("🎉" * 50 + "/" + "🎉" * 50, "🎉" * 50 + "-" + "🎉" * 9),
    ],
)
def test_any_branch_makes_a_folder_that_every_system_can_hold(repo, branch, folder):
    remember(repo, repo.commit("Add"), branch=branch)
    assert [page.parent.name for page in bank.mirror(repo.workspace())] == [folder]


def test_a_file_that_is_in_use_for_a_moment_is_still_replaced(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(), PermissionError()], files.Path.replace

    def busy(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(files, "_PAUSES", (0, 0))
    monkeypatch.setattr(files.Path, "replace", busy)
    files.write_atomic(tmp_path / "job", b"new")
    assert (tmp_path / "job").read_bytes() == b"new"


@pytest.mark.parametrize("folder", ["cmd", "mingw64/bin"])
def test_agents_on_windows_are_given_gits_own_shell(tmp_path, folder):
    for name in (f"{folder}/git", "bin/sh.exe"):
        files.write_atomic(tmp_path / "Git" / name, b"", 0o755)
    env = {"HOME": str(tmp_path), "PATH": str(tmp_path / "Git" / folder)}
    server = next(item.entry for item in hosts(env, tmp_path / "run", "win32")[0].items if item.kind == "mcp")
    assert server.value == {"command": f"{tmp_path}/Git/bin/sh.exe", "args": [f"{tmp_path}/run", "mcp"]}
    assert processes.shell({"PATH": ""}) == "sh"


def test_a_group_that_repeats_possessively_is_atomic():
    """Before 3.11.5, and so on Debian 12, `(?:...)*+` keeps part of a repeat that failed. `(?>...)*+` does not."""
    root, wrong = Path(__file__).parent.parent, []
    for path in (
        path for folder in ("jolli_server", "cli", "plugins/*/jolli_*") for path in root.glob(f"{folder}/**/*.py")
    ):
        opened = []
        for token in re.finditer(
            r"\\.|\[\^?(?:\\.|[^\]\\\n])*\]|\((?:\?:)?|\)(?:(?:[*+?]|\{+[\d,]+\}+)\+)?", path.read_text("utf-8")
        ):
            if token[0][0] == "(":
                opened.append(token)
            elif token[0][0] == ")" and opened and (start := opened.pop())[0] == "(?:" and len(token[0]) > 1:
                wrong.append((str(path), start.start()))
    assert wrong == []
