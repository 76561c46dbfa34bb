"""Memories for commits from before `enable`."""

import os
import time

import pytest

from agents.stores import STORES, calls, install, scope
from jolli_server.capture import scan
from jolli_server.features.backfill import backfill
from support.chat import Chat, code, sessions


def test_backfill_uses_each_commits_own_sessions_and_resumes(sandbox, model):
    repo, made = sandbox.repo("old"), {}
    for name in "ab":
        chat = Chat(repo).turn(f"Write {name}", {f"{name}.py": code(name)})
        made[repo.commit(f"Add {name}")] = chat.id
    theirs = repo.commit("Theirs", {"t": "t"}, "--author", "Mate <mate@example.com>")
    assert "jolli enable" in repo.jolli("backfill", check=False).stderr
    repo.enable()
    assert "3 commits to remember, with up to 3 model calls." in repo.jolli("backfill", "--all", "--dry-run").stdout
    assert not model.requests
    repo.jolli("backfill", "--last", "1")
    assert "Remembered 2 commits." in repo.jolli("backfill", "--all").stdout
    assert {commit: sessions(repo.memory(commit)) for commit in made} == {c: {s} for c, s in made.items()}
    assert len(model.requests) == 3
    repo.jolli("backfill", "--hashes", theirs[:8])
    assert repo.memory(theirs)["commitAuthor"] == "Mate"
    assert "no commit `nope`" in repo.jolli("backfill", "--hashes", "nope", check=False).stderr


def test_drafts_from_before_there_was_a_provider_are_summarised_when_asked(sandbox, model, repo):
    key = sandbox.env.pop("ANTHROPIC_API_KEY")
    chat = Chat(repo).turn("Write a", {"a.py": code("a")})
    assert repo.memory(repo.commit("Add a"))["writtenBy"] == "draft"
    assert "Every one of those commits has a memory." in repo.jolli("backfill", "--last", "1").stdout
    chat.path.unlink()
    sandbox.env["ANTHROPIC_API_KEY"] = key
    assert repo.memory()["writtenBy"] == "draft" and not model.requests
    assert "1 commit to remember, with up to 1 model call." in repo.jolli("backfill", "--last", "1", "--dry-run").stdout
    repo.jolli("backfill", "--last", "1")
    assert ((memory := repo.memory())["writtenBy"], sessions(memory)) == ("model", {chat.id})
    assert "Write a" in str(model.requests[0])
    assert "Every one of those commits has a memory." in repo.jolli("backfill", "--last", "1").stdout


@pytest.mark.parametrize("store", STORES)
def test_every_agents_session_is_found_for_a_commit_of_its_time(sandbox, store):
    agent, expected = install(store, sandbox.home)
    found = {session.id: session for session in agent.sessions(scope(sandbox.home, expected["cwd"]))}
    entries = list(agent.read(session := found[expected["session_id"]]))
    moment = int(max(entry.time for entry in entries) or session.updated) + 60
    for path in sandbox.home.rglob("*"):
        os.utime(path, (moment, moment))
    files = {}
    for edit in (edit for call in calls(entries) for edit in call.edits):
        name = os.path.relpath(edit.path, expected["cwd"])
        files[name] = f"{files.get(name, '')}{edit.added}\n"
    repo, made = sandbox.repo("old"), []
    repo.git("checkout", "-q", "--orphan", "past")
    for name, content, when in [("Before", dict.fromkeys(files, "\n"), moment - 86_400), ("Its work", files, moment)]:
        made.append(repo.commit(name, content, env={"GIT_COMMITTER_DATE": f"@{when} +0000"}))
    ws = repo.enable().workspace()
    place = ws.private.load(scan.FILE, scan.Scan)
    place.cursors[expected["cwd"]] = 0  # As if the repository had moved from where the session was recorded.
    ws.private.save(scan.FILE, place)
    backfill(ws, None, [], dry_run=False)
    before, work = (ws.index.get(commit).memory for commit in made)
    assert (agent.NAME, session.id) in {(each.agent, each.session) for each in work.conversations}
    assert not before.conversations


def test_a_commit_that_was_rebased_a_week_later_gets_the_session_that_wrote_it(sandbox):
    repo, then = sandbox.repo("old"), int(time.time()) - 7 * 86_400
    chat = Chat(repo)
    chat.shift = -7 * 86_400
    chat.turn("Write a", {"a.py": code("a")})
    os.utime(chat.path, (then, then))
    repo.commit("Add a", None, "--date", f"@{then + 60}")
    repo.enable().jolli("backfill")
    assert sessions(repo.memory()) == {chat.id}
