import os
import pty
import subprocess

import pytest

from jolli_server.errors import BadInput, GitError
from jolli_server.methods.ship import changes, commit, commit_message, squash
from support.sandbox import JOLLI

KEY = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"


def stage(repo, files):
    repo.write(files)
    repo.git("add", "-f", "--", *files)


def test_the_model_sees_the_staged_diff_and_recent_messages_only(repo, call, model, sandbox):
    sandbox.configure(excludePatterns=["*.sql"])
    repo.commit("feat(cart): add totals", {"cart.py": "total = 0\n"})
    stage(repo, {"cart.py": f"cents = 0\ntoken = '{KEY}'\n", "dump.sql": "customer rows\n"})
    repo.write({"cart.py": "unstaged line\n", "loose.py": "untracked line\n"})
    model.reply = {"subject": "fix(cart): count\nin cents", "body": "Floats drift."}
    proposal = call(commit_message)
    assert (proposal.message, proposal.written_by) == ("fix(cart): count in cents\n\nFloats drift.", "model")
    [prompt] = model.prompts
    assert all(text in prompt for text in ("+cents = 0", "feat(cart): add totals", "dump.sql (added"))
    assert not any(text in prompt for text in (KEY, "unstaged line", "untracked line", "customer rows"))


def test_a_huge_file_does_not_crowd_out_a_small_one(repo, call, model):
    stage(repo, {"a.txt": "a long generated line\n" * 100_000, "z.py": "the_point = 1\n"})
    call(commit_message)
    assert "+the_point = 1" in model.prompts[0] and len(model.prompts[0]) < 65_000


@pytest.mark.parametrize(
    ("recent", "files", "expected"),
    [
        ([], ["src/cart.py"], "Add cart.py"),
        ([], ["README.md", "a.py", "b.py"], "Update README.md, a.py and b.py"),
        (["tidy up", "more"], ["счёт.py"], "add счёт.py"),
        (["fix: one", "feat(x): two"], ["docs/use.md"], "docs: add use.md"),
        ([], [f"src/deep/module_{n}.py" for n in range(9)], "Add 9 files in src/deep"),
    ],
)
def test_without_a_model_the_message_follows_the_house_style(repo, call, recent, files, expected):
    for message in recent:
        repo.commit(message)
    stage(repo, dict.fromkeys(files, "x\n"))
    assert call(commit_message).message == expected


def test_an_outage_still_gives_a_message(repo, call, model):
    model.outage = 500
    stage(repo, {"a.py": "x\n"})
    proposal = call(commit_message)
    assert proposal.message == "Add a.py" and "without the model" in proposal.warnings[0]


def test_changes_lists_each_kind(repo, call):
    repo.commit("More", {"old name.py": "moved\n", "gone.py": "x\n"})
    repo.git("mv", "old name.py", "нов.py")
    (repo.root / "gone.py").unlink()
    stage(repo, {"README.md": "one\n"})
    repo.write({"README.md": "two\n", "deep/new.py": ""})
    assert [(f.path, f.old_path, f.status, f.staged, f.unstaged) for f in call(changes).files] == [
        ("README.md", "", "modified", True, True),
        ("gone.py", "", "deleted", False, True),
        ("нов.py", "old name.py", "renamed", True, False),
        ("deep/new.py", "", "untracked", False, True),
    ]


def test_only_checked_files_are_committed(repo, call, hook):
    repo.commit("More", {"old.py": "moved\n", "gone.py": "x\n"})
    repo.git("mv", "old.py", "new.py")
    (repo.root / "gone.py").unlink()
    stage(repo, {"a.py": "staged, but not checked\n"})
    repo.write({"*.py": "a name like a pattern\n", "-x y": "new\n"})
    files, before = ["*.py", "-x y", "gone.py", "new.py"], repo.git("status", "--porcelain")
    assert call(commit_message, files=files).files == files
    hook("pre-commit", "echo lint failed; exit 1")
    with pytest.raises(GitError, match="lint failed"):
        call(commit, message="Go", files=files)
    assert repo.git("status", "--porcelain") == before
    hook("pre-commit", "")
    assert call(commit, message="Go", files=files).commit_hash == repo.git("rev-parse", "HEAD")
    assert repo.git("status", "--porcelain") == "A  a.py"


def test_hooks_and_signing_run(repo, hook, signing):
    hook("commit-msg", 'printf "\\nChecked-by: hook\\n" >> "$1"')
    stage(repo, {"a.py": "x\n"})
    assert "--yes" in repo.jolli("commit", check=False).stderr
    assert repo.jolli("commit", "--dry-run").stdout == "Add a.py\n"
    assert repo.git("log", "--format=%s") == "Start"
    repo.jolli("commit", "--yes")
    assert repo.git("log", "-1", "--format=%B") == "Add a.py\n\nChecked-by: hook"
    assert "gpgsig" in repo.git("cat-file", "commit", "HEAD")


def test_amend_describes_the_whole_change_and_previews(repo, call, model, origin):
    old = repo.commit("First try\n\nSigned-off-by: Dev <dev@example.com>", {"a.py": "first\n"})
    repo.git("push", "-q")
    stage(repo, {"b.py": "second\n"})
    proposal = call(commit_message, amend=True)
    assert proposal.files == ["a.py", "b.py"] and "already pushed" in proposal.warnings[0]
    assert proposal.message.endswith("\n\nSigned-off-by: Dev <dev@example.com>")
    assert not call(commit, message="Both", amend=True).done and repo.git("rev-parse", "HEAD") == old
    done = call(commit, message="Both\r\n\r\n#12 stays\r\n", amend=True, yes=True)
    assert repo.git("log", "--format=%B") == "Both\n\n#12 stays\n\nStart"
    repo.run(*done.undo.split())
    assert repo.git("rev-parse", "HEAD") == old and repo.git("status", "--porcelain") == "A  b.py"


def test_the_first_commit_of_a_repository(repo, call):
    repo.git("update-ref", "-d", "HEAD")
    with pytest.raises(BadInput, match="no commit to amend"):
        call(commit_message, amend=True)
    assert call(commit_message).message == call(commit_message, files=["README.md"]).message == "Add README.md"
    assert call(commit, message="Begin", files=["README.md"]).subject == "Begin"


@pytest.mark.parametrize(
    ("method", "params", "error"),
    [
        (commit_message, {}, "Nothing is staged"),
        (commit_message, {"files": []}, "Nothing has changed"),
        (commit, {"message": "x", "files": ["../outside"]}, "has no changes"),
        (commit, {"message": " \n"}, "message is empty"),
    ],
)
def test_bad_input(call, method, params, error):
    with pytest.raises(BadInput, match=error):
        call(method, **params)


def test_a_change_must_be_checked(repo, call):
    repo.write({"new.py": "NEW = 1\n"})
    with pytest.raises(BadInput, match="No file is checked"):
        call(commit_message, files=[])


def test_the_message_can_be_edited_at_a_terminal(repo, sandbox):
    stage(repo, {"a.py": "x\n"})
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"e\ny\n")
    env = sandbox.env | {"EDITOR": "sed -i.bak s/Add/Introduce/", "TMPDIR": str(sandbox.folder)}
    subprocess.run([JOLLI, "commit"], cwd=repo.root, env=env, stdin=terminal, stdout=terminal, check=True)
    os.close(keyboard)
    os.close(terminal)
    assert repo.git("log", "-1", "--format=%s") == "Introduce a.py"


def test_the_end_of_a_merge_keeps_gits_message(repo, call):
    repo.git("switch", "-qc", "side")
    repo.commit("Side", {"a": "side\n"})
    repo.git("switch", "-q", "main")
    repo.commit("Main", {"a": "main\n"})
    repo.git("merge", "side", check=False)
    assert (call(changes).operation, call(changes).files[0].status) == ("merge", "conflicted")
    with pytest.raises(BadInput, match="still have conflicts"):
        call(commit_message)
    stage(repo, {"a": "both\n"})
    assert call(commit_message).message == "Merge branch 'side'"


@pytest.mark.parametrize(
    "setup",
    [
        "sparse-checkout set --cone --sparse-index src",
        "update-index --split-index",
        "config i18n.commitEncoding ISO-8859-1",
        "switch -q --detach",
    ],
)
def test_unusual_repositories(repo, call, setup):
    repo.commit("More", {"far/away.py": "x\n", "src/a.py": "x\n"})
    repo.git(*setup.split())
    repo.write({"src/a.py": "y\n"})
    assert call(commit_message, files=["src/a.py"]).files == ["src/a.py"]
    assert call(commit, message="Café", files=["src/a.py"]).subject == "Café"
    assert call(squash, count=2, message="Über", yes=True).message == "Über"
    assert repo.git("status", "--porcelain") == "" and "far/away.py" in repo.git("ls-tree", "-r", "HEAD")
