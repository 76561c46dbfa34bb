"""Real git runs the hooks. CI runs these with a git that has config hooks and with one that has not."""

import json
import os
import shutil
import sys

import pytest

from jolli_server.features import install
from jolli_server.features.install import git_hooks, scripts
from support.sandbox import Repository


def files(folder):
    return {
        str(path.relative_to(folder)): os.readlink(path)
        if path.is_symlink()
        else (path.read_bytes(), path.stat().st_mode)
        for path in folder.rglob("*")
        if (path.is_file() or path.is_symlink())
        and not {"objects", "logs", "refs", "jolli"} & set(path.parts[len(folder.parts) :][1:2])
        and path.name not in ("index", "COMMIT_EDITMSG")
    }


def executable(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def test_a_commit_leaves_one_note_and_one_nudge_in_silence(repo, hooked):
    hooked.enable(repo)
    hooked.enable(repo)
    (repo.root / "sub").mkdir()
    env = {"CLAUDE_CODE_SESSION_ID": "one", "CODEX_THREAD_ID": "*"}
    done = repo.run("git", "commit", "-q", "--allow-empty", "-m", "Work", env=env, cwd=repo.root / "sub")
    assert done.stdout + done.stderr == ""
    assert hooked.notes(repo) == [["post-commit ", repo.git("rev-parse", "HEAD"), str(repo.root), "one *", "end"]]
    assert hooked.nudges() == 1
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("head", ["detached", "a link to a branch"])
def test_the_commit_is_noted_whatever_head_is(repo, hooked, head):
    hooked.enable(repo)
    repo.git("symbolic-ref", "refs/heads/alias", "refs/heads/main")
    repo.git(*(["switch", "-q", "--detach"] if head == "detached" else ["symbolic-ref", "HEAD", "refs/heads/alias"]))
    commit = repo.commit("Work")
    assert hooked.notes(repo)[0][1:3] == [commit, str(repo.root)]


@pytest.mark.parametrize("shell", ["sh -eu", "bash -eu", "zsh -eu"])
def test_the_persons_shell_and_its_options_change_nothing(repo, hooked, shell):
    if not shutil.which(shell.split()[0], path="/bin"):
        pytest.skip("that shell is not installed")
    executable(repo.root / ".git/hooks/post-commit", f"#!/bin/{shell}\necho READ*\n")
    hooked.enable(repo)
    env = {"CLAUDE_CODE_SESSION_ID": "one", "CODEX_THREAD_ID": "*"}
    assert repo.run("git", "commit", "-q", "--allow-empty", "-m", "Work", env=env).stderr == "README.md\n"
    assert hooked.notes(repo) == [["post-commit ", repo.git("rev-parse", "HEAD"), str(repo.root), "one *", "end"]]
    assert hooked.nudges() == 1


def test_amend_merge_and_am_are_noted(repo, hooked):
    old = repo.commit("Work", {"a": "1"})
    hooked.enable(repo)
    new = repo.commit("Reworded", {"a": "2"}, "--amend")
    assert hooked.notes(repo)[1] == ["post-rewrite amend", new, str(repo.root), "", f"{old} {new}", "end"]
    patch = repo.git("format-patch", "-1", "--stdout")
    repo.git("switch", "-qc", "other", "HEAD~1")
    repo.git("merge", "-q", "main")
    assert hooked.events(repo) == ["post-merge 0"]
    repo.git("reset", "-q", "--hard", "HEAD~1")
    repo.git("am", stdin=patch + "\n")
    assert hooked.events(repo) == ["post-applypatch"]


@pytest.mark.parametrize("backend", ["--merge", "--apply"])
def test_a_rebase_nudges_once_at_its_end(repo, hooked, backend):
    repo.git("switch", "-qc", "topic")
    old = [repo.commit(f"Step {n}", {f"{n}.txt": "x"}) for n in range(3)]
    repo.git("switch", "-q", "main")
    repo.commit("Elsewhere", {"b": "1"})
    hooked.enable(repo)
    repo.git("rebase", backend, "main", "topic")
    [note] = hooked.notes(repo)
    assert (note[0], [line.split()[0] for line in note[4:-1]], hooked.nudges()) == ("post-rewrite rebase", old, 1)


def test_an_amend_inside_a_rebase_is_noted_without_a_nudge(repo, hooked):
    repo.commit("Work", {"a": "1"})
    hooked.enable(repo)
    repo.git("rebase", "-i", "HEAD~1", env={"GIT_SEQUENCE_EDITOR": "sed -i.bak s/^pick/edit/"})
    repo.commit("Better", {"a": "2"}, "--amend")
    assert (hooked.events(repo), hooked.nudges()) == (["post-rewrite amend"], 0)


def test_linked_work_trees_submodules_and_a_moved_repository(sandbox, repo, hooked):
    library = sandbox.repo("library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "lib")
    repo.commit("Add the library")
    hooked.enable(repo)
    inner = Repository(sandbox, repo.root / "lib")
    inner.commit("Not enabled here")
    assert hooked.notes(repo) == []
    hooked.enable(inner)
    commit = inner.commit("Inside")
    assert (hooked.notes(inner)[0][1:3], hooked.notes(repo)) == ([commit, str(inner.root)], [])
    assert inner.git("status", "--porcelain") == ""

    moved = Repository(sandbox, repo.root.rename(sandbox.folder / "it's $moved"))
    moved.git("worktree", "add", "-q", "../linked")
    for tree in (moved, Repository(sandbox, sandbox.folder / "linked")):
        commit = tree.commit("Work", {"a": "1"})
        assert hooked.notes(moved)[0][1:3] == [commit, str(tree.root)]


RECORD_SH = '#!/bin/sh -eu\n. "$(dirname "$0")/helper"\n{ echo "$(basename "$0") $1"; cat; } >>"$LOG"\nexit 0\n'
RECORD_PY = f"""#!{sys.executable}
import os, sys
assert os.path.exists(os.path.join(os.path.dirname(sys.argv[0]), "helper"))
open(os.environ["LOG"], "a").write(f"{{os.path.basename(sys.argv[0])}} {{sys.argv[1]}}\\n{{sys.stdin.read()}}")
"""


@pytest.mark.parametrize("kind", ["shell", "python", "link", "no first line", "switched off"])
def test_an_existing_hook_runs_once_as_before_and_is_restored(sandbox, repo, hooked, kind):
    hooks, log = repo.root / ".git/hooks", sandbox.folder / "log"
    log.touch()
    (hooks / "helper").write_text(":\n")
    if kind == "link":
        executable(repo.root / "tools/dispatch", RECORD_SH)
        (hooks / "post-rewrite").symlink_to("../../tools/dispatch")
    else:
        text = {"python": RECORD_PY, "no first line": RECORD_SH.partition("\n")[2]}.get(kind, RECORD_SH)
        executable(hooks / "post-rewrite", text)
    if kind == "switched off":
        (hooks / "post-rewrite").chmod(0o644)
    old = repo.commit("Work")
    before = files(repo.root)
    hooked.enable(repo)
    hooked.enable(repo)
    new = repo.commit("Reworded", None, "--amend", env={"LOG": str(log)})
    assert log.read_text() == ("" if kind == "switched off" else f"post-rewrite amend\n{old} {new}\n")
    assert hooked.notes(repo)[1][4] == f"{old} {new}"
    assert repo.git("status", "--porcelain") == ""
    install.disable(repo.workspace())
    assert files(repo.root) == before


def test_commands_added_to_our_hook_file_outlive_disable(repo, hooked):
    if hooked.enable(repo).git_hooks.kind == "config":
        pytest.skip("this git needs no hook file")
    path = repo.root / ".git/hooks/post-commit"
    path.write_text(path.read_text() + "echo mine\n")
    install.disable(repo.workspace())
    assert path.read_text() == "#!/bin/sh\necho mine\n"


@pytest.mark.parametrize("kind", ["global", "outside", "linked", "tracked", "uncommitted", "off"])
def test_a_shared_folder_or_a_tracked_hook_is_never_written(sandbox, repo, hooked, kind):
    folder = repo.root / "hooks" if kind in ("tracked", "uncommitted") else sandbox.folder / "shared"
    for event in scripts.EVENTS:
        executable(folder / event, "#!/bin/sh\n")
    if kind == "tracked":
        repo.commit("Add hooks")
    if kind == "linked":
        (repo.root / ".git/hooks").rename(sandbox.folder / "unused")
        (repo.root / ".git/hooks").symlink_to(folder)
    else:
        repo.git(
            "config", *["--global"] * (kind == "global"), "core.hooksPath", os.devnull if kind == "off" else folder
        )
    before = files(folder), repo.git("status", "--porcelain")
    result = hooked.enable(repo)
    assert (files(folder), repo.git("status", "--porcelain")) == before
    repo.commit("Work", {"a": "1"})
    if result.git_hooks.kind == "config":
        assert hooked.events(repo) == ["post-commit"]
    else:
        assert result.git_hooks.missing == [e for e in scripts.EVENTS if e != "pre-push"]
        assert git_hooks.OTHER_NUDGES in result.notes[0]


def test_a_hooks_folder_in_the_work_tree_gets_hidden_files(repo, hooked):
    executable(repo.root / ".githooks/pre-commit", "#!/bin/sh\n")
    repo.commit("Add hooks")
    repo.git("config", "core.hooksPath", ".githooks")
    before = files(repo.root)
    hooked.enable(repo)
    repo.commit("Work")
    assert (hooked.events(repo), repo.git("status", "--porcelain")) == (["post-commit"], "")
    install.disable(repo.workspace())
    assert files(repo.root) == before


@pytest.mark.parametrize("gone", ["python", "package", "launcher", "private folder"])
def test_commits_succeed_in_silence_when_jolli_is_gone(sandbox, repo, gone):
    install.enable(repo.workspace())
    launcher = scripts.launcher_path(sandbox.env)
    if gone == "launcher":
        launcher.unlink()
    elif gone == "private folder":
        (repo.root / ".git/jolli").rename(sandbox.folder / "elsewhere")
    else:
        launcher.write_text(
            launcher.read_text().replace(sys.executable if gone == "python" else "__init__.py", "/gone")
        )
        assert sandbox.run(launcher, "--version").stdout == ""
    done = repo.run("git", "commit", "-q", "--amend", "-m", "Reworded")
    assert (done.stdout + done.stderr, sandbox.processes()) == ("", [])


def test_the_original_is_switched_off(repo, hooked):
    def block(name):
        return f'# >>> JolliMemory {name} hook >>>\n"$HOME/run-hook" {name}\n# <<< JolliMemory {name} hook <<<\n'

    hooks, profile = repo.root / ".git/hooks", repo.root / ".jolli/jollimemory/profile.json"
    executable(hooks / "post-commit", "#!/bin/sh\n\n" + block("post-commit"))
    executable(hooks / "prepare-commit-msg", "#!/bin/sh\n\n" + block("prepare-commit-msg"))
    executable(hooks / "pre-push", "#!/bin/sh\necho before\n" + block("pre-push") + "echo after\n")
    repo.write({profile: '{"cutoverAttemptedAtMs": 5}'})
    assert "original Jolli" in hooked.enable(repo).notes[0]
    assert json.loads(profile.read_text()) == {"cutoverAttemptedAtMs": 5, "manuallyDisabled": True}
    assert not git_hooks.inspect(repo.workspace().repo).missing
    assert not any("original" in note for note in hooked.enable(repo).notes)
    install.disable(repo.workspace())
    assert [path.name for path in hooks.iterdir() if path.suffix != ".sample"] == ["pre-push"]
    assert (hooks / "pre-push").read_text() == "#!/bin/sh\necho before\necho after\n"


@pytest.mark.skipif(not shutil.which("git-lfs", path="/usr/bin"), reason="needs Git LFS")
def test_git_lfs_taken_up_after_enable_still_uploads_its_files(sandbox, repo):
    sandbox.run("git", "lfs", "install", "--skip-repo")
    sandbox.run("git", "init", "-q", "--bare", "host.git")
    repo.enable().git("remote", "add", "origin", (sandbox.folder / "host.git").as_uri())
    repo.git("lfs", "track", "*.bin")
    repo.write({"big.bin": b"\0large"})
    repo.commit("Add a large file")
    repo.git("push", "-q", "origin", "main")
    assert [p.read_bytes() for p in (sandbox.folder / "host.git/lfs/objects").glob("*/*/*")] == [b"\0large"]
