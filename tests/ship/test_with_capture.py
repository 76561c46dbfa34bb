"""Squash, pull requests, edit and forget in a repository where capture is at work."""

import json
import threading

import pytest

from jolli_server.capture import nudge
from jolli_server.methods.edit import forget
from jolli_server.methods.ship import pr_description, squash
from support.chat import Chat, code, said, sessions
from support.model import instance, schema_of
from support.sandbox import eventually
from support.traces import WORD, traces


@pytest.fixture
def repo(sandbox):
    repo = sandbox.repo().enable()
    repo.git("switch", "-qc", "cart")
    return repo


def work(repo, name, reason, chat=None):
    chat = chat or Chat(repo)
    chat.turn(f"Write {name}", {f"{name}.py": code(name)}, f"I chose a list instead of a set because {reason}.")
    repo.commit(f"Add {name}")
    return chat


def test_a_squash_has_both_memories_and_undoing_it_brings_them_back(repo):
    chats = [work(repo, "cart", "order matters"), work(repo, "total", "items repeat")]
    old = repo.git("rev-list", "main..").split()
    printed = repo.jolli("squash", "--yes").stdout
    memory = repo.memory()
    assert sessions(memory) == {chat.id for chat in chats} and memory["commitType"] == "squash"
    assert {child["commitHash"] for child in memory["children"]} == set(old)
    assert "order matters" in str(memory["topics"]) and "items repeat" in str(memory["topics"])
    repo.run(*printed.split("To undo: ")[1].split())
    repo.wait()
    assert [row["commitHash"] for row in repo.json("view", "--format", "json")] == old


def test_the_description_waits_for_the_model(repo, model, call):
    model.gate.clear()
    work(repo, "cart", "order matters")
    eventually(lambda: model.requests)
    early = call(pr_description, timeout=0)
    assert early.queue_active == 1 and "Still being written" in early.warnings[0] and "order matters" not in early.body
    threading.Timer(0.3, model.gate.set).start()
    late = call(pr_description)
    assert late.queue_active == 0 and "Model recap" in late.body


def test_an_edit_outlives_the_model_rewrites_and_sync(repo, model, origin, call, sandbox):
    def assert_kept(where=repo):
        memory = where.memory()
        assert memory["recap"] == "My recap" and "My reason" in [topic["decisions"] for topic in memory["topics"]]

    model.gate.clear()
    work(repo, "cart", "order matters")
    eventually(lambda: model.requests)
    repo.jolli("edit", "HEAD", "--recap", "My recap", "--decisions", "My reason")
    model.gate.set()
    assert_kept()
    repo.jolli("regenerate", "HEAD")
    assert_kept()
    Chat(repo).turn("Extend it", {"more.py": code("more")})
    repo.commit("Add cart and more", None, "--amend")
    assert_kept()
    work(repo, "total", "items repeat")
    call(squash, yes=True)
    assert_kept()
    repo.git("rebase", "--force-rebase", "--ignore-date", "--signoff", "main")
    assert_kept()
    repo.git("push", "-q", "origin", "cart")
    repo.jolli("sync", "--yes")
    assert_kept(sandbox.clone(origin, "teammate", "-b", "cart").enable())


def test_capture_does_not_bring_back_what_was_forgotten(repo, call, sandbox):
    repo.jolli("note", "add", f"A note on {WORD}")
    chat = Chat(repo).ask(f"Write the cart for {WORD}").write("cart.py", code("cart"))
    chat.shell("git add -A && git commit -m 'Add cart'").say(f"I used a list instead of a set because of {WORD}.")
    assert WORD in said(repo) and repo.memory()["notes"]
    repo.jolli("forget", "HEAD", "--yes")
    assert traces(repo) == [str(chat.path)]
    repo.commit("Reworded", None, "--amend")
    repo.jolli("backfill", "--hashes", "HEAD", "--yes", check=False)
    repo.jolli("regenerate", "HEAD", check=False)
    repo.commit("Change the cart by hand", {"cart.py": code("cart", 6)})
    work(repo, "total", "items repeat", chat)
    assert "items repeat" in said(repo)
    call(squash, yes=True)
    repo.git("reset", "-q", "main")
    repo.commit("All of it again, changed", {"cart.py": code("cart", 9)})
    repo.wait()
    assert traces(repo) == [str(chat.path)]


def test_forgetting_while_the_model_writes(repo, model, call):
    model.gate.clear()
    model.reply = lambda body: json.dumps(instance(schema_of(body))).replace("Model", WORD)
    chat = work(repo, "cart", WORD)
    eventually(lambda: model.requests)
    call(forget, commit="HEAD", yes=True)
    model.gate.set()
    eventually(lambda: not nudge.is_busy(repo.workspace()))
    assert repo.wait()["drained"] and traces(repo) == [str(chat.path)]
