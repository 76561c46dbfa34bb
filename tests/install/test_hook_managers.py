"""The real husky, lefthook and pre-commit, set up before and after `enable`. Each is skipped if it is not on PATH."""

import shutil

import pytest

from jolli_server.features import install
from jolli_server.features.install import git_hooks

RECORD = 'echo ran >>"$LOG"'
PRE_COMMIT = f"""repos:
- repo: local
  hooks:
  - {{id: record, name: record, language: system, always_run: true, stages: [post-commit], entry: sh -c '{RECORD}'}}
"""
MANAGERS = {
    "husky": ({".husky/post-commit": RECORD}, []),
    "lefthook": ({"lefthook.yml": f"post-commit:\n  commands:\n    record:\n      run: {RECORD}\n"}, ["install"]),
    "pre-commit": ({".pre-commit-config.yaml": PRE_COMMIT}, ["install", "-t", "post-commit", "-t", "post-rewrite"]),
}


@pytest.fixture(params=MANAGERS)
def set_up(request, sandbox, repo):
    files, arguments = MANAGERS[request.param]
    tools = sandbox.folder / "tools"
    tools.mkdir()
    for program in (request.param, *["node"] * (request.param != "pre-commit")):
        (tools / program).symlink_to(shutil.which(program) or pytest.skip(f"{program} is not on PATH"))
    sandbox.env |= {"PATH": f"{tools}:{sandbox.env['PATH']}", "LOG": str(sandbox.folder / "log")}
    repo.commit("Add the manager's settings", files)
    return lambda: repo.run(request.param, *arguments)


def commit(repo, hooked):
    """How often the manager's hook ran, and the events that we noted."""
    log = repo.sandbox.folder / "log"
    log.write_text("")
    repo.commit("Work")
    assert repo.git("status", "--porcelain") == ""
    return len(log.read_text().split()), hooked.events(repo)


def test_a_manager_that_came_first(repo, hooked, set_up):
    set_up()
    folder = git_hooks.folder(repo.workspace().repo)
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    hooked.enable(repo)
    assert commit(repo, hooked) == (1, ["post-commit"])
    install.disable(repo.workspace())
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before
    assert commit(repo, hooked) == (1, [])


@pytest.mark.parametrize("installed_before", [False, True])
def test_a_manager_that_comes_later(repo, hooked, set_up, installed_before):
    if installed_before:
        set_up()
    kind = hooked.enable(repo).git_hooks.kind
    set_up()
    ran, events = commit(repo, hooked)
    assert ran == 1
    if kind == "config":
        assert events == ["post-commit"]
    else:
        assert "post-commit" in git_hooks.inspect(repo.workspace().repo).missing
    hooked.enable(repo)
    assert commit(repo, hooked) == (1, ["post-commit"])
    install.disable(repo.workspace())
    assert commit(repo, hooked) == (1, [])
    left = [*repo.root.glob(".git/hooks*/*"), *repo.root.glob(".husky/_*/*")]
    assert [path for path in left if b"jolli" in path.read_bytes()] == []
