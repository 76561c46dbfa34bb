"""Plans, notes, references and the person's choices, from a Claude Code session to a stored memory."""

import json
import re

import pytest
from mcp import Client, StdioServerParameters

from jolli_server.capture import shelf
from jolli_server.errors import BadInput, NotFound
from jolli_server.features import briefing, notes, pending
from support import chat
from support.chat import Chat
from support.sandbox import JOLLI, eventually

TOKEN = "ghp_" + "a1B2" * 9
PLAN = "# Retry gateway calls\n\n1. Add retry.py\n2. Wrap charge.py\n"
ISSUE = {"id": "SHOP-1", "title": "Checkout fails", "url": "https://linear.app/a/issue/SHOP-1"}
ISSUE["description"] = "words " * 400 + f"TICKET-BODY {TOKEN}"


class Session(Chat):
    def turn(self, prompt, *calls, files=None):
        self.ask(prompt)
        for name, arguments, result in calls:
            self._result(self._call(name, arguments), result, {})
        for name, content in (files or {}).items():
            self.write(name, content)
        return self.say("Done.")


def commit(repo, files=None):
    hash = repo.commit("Work", files)
    repo.wait()
    return repo.workspace().index.get(hash).memory


def code(name):
    return {f"{name}.py": chat.code(name)}


def planned(repo):
    calls = [
        ("mcp__mine__get_issue", {}, json.dumps(ISSUE)),
        ("mcp__docs__query-docs", {"libraryId": "/org/lib", "query": "backoff"}, "LIBRARY-PROSE"),
        ("ExitPlanMode", {"plan": PLAN}, "Approved"),
    ]
    return Session(repo).turn("Look at SHOP-1 and plan", *calls).turn("Go ahead", files=code("retry"))


def prompts(repo, memory):
    return [repo.workspace().private.turn(turn.id).messages[0].text for turn in memory.turns]


def choose(repo, *items, include):
    return pending.choose(repo.workspace(), [item.id for item in items], include=include)


def test_a_commit_holds_what_pending_showed_and_bodies_stay_private(repo, model):
    planned(repo)
    notes.add(repo.workspace(), f"Cap at 8 seconds\n{TOKEN}", "", "", pinned=False)
    shown = pending.show(repo.workspace())
    memory = commit(repo)
    assert (shown.changes, shown.files) == ("uncommitted", ["retry.py"])
    assert [turn.why for turn in shown.conversations[0].turns] == [turn.why for turn in memory.turns]
    for kind, titles in (("plans", ["Retry gateway calls"]), ("notes", ["Cap at 8 seconds"]),
                         ("references", ["Checkout fails", "org/lib"])):  # fmt: skip
        assert [item.title for item in getattr(shown, kind)] == [i.title for i in getattr(memory, kind)] == titles
    (prompt,) = model.prompts
    assert "TICKET-BODY" in prompt and "Cap at 8 seconds" in prompt and "Wrap charge.py" in prompt
    assert not re.search("ghp_|LIBRARY-PROSE|org/lib", prompt)
    assert not re.search("TICKET-BODY|ghp_", repo.git("cat-file", "--batch-all-objects", "--batch"))
    assert not any(b"ghp_" in path.read_bytes() for path in (repo.root / ".git/jolli").rglob("*.json"))
    eventually(lambda: not shelf.items(repo.workspace()))
    assert commit(repo, code("other")).notes == []


def test_a_plan_follows_the_commits_that_carry_it_out(repo):
    session = planned(repo)
    (plan,) = commit(repo).plans
    session.turn("Next step", files=code("charge"))
    assert commit(repo).plans == [plan]
    session.turn("Something else", ("TodoWrite", {"todos": [{"content": "Tidy up"}]}, ""), files=code("other"))
    assert [each.content for each in commit(repo).plans] == ["- Tidy up"]


def test_a_pinned_plan_or_note_goes_with_every_commit_until_unpinned(repo):
    repo.git("switch", "-qc", "topic")
    planned(repo)
    (plan,) = commit(repo).plans
    note = notes.add(repo.workspace(), "Keep the API", "", "", pinned=True)
    assert pending.pin(repo.workspace(), ["retry-gate"], pinned=True).plans[0].pinned
    assert f"Pinned plans:\n- {plan.title}" in briefing.briefing(repo.workspace())
    for name in ("one", "two"):
        memory = commit(repo, code(name))
        assert (memory.plans, [each.id for each in memory.notes]) == ([plan], [note.id])
    pending.pin(repo.workspace(), [plan.slug, note.id], pinned=False)
    memory = commit(repo, code("three"))
    assert (memory.plans, memory.notes) == ([], [])


def test_what_is_left_out_reaches_neither_the_memory_nor_the_model(repo, model):
    planned(repo)
    notes.add(repo.workspace(), "A private remark", "", "", pinned=False)
    shown = pending.show(repo.workspace())
    shown = choose(repo, *shown.plans, *shown.notes, *shown.references, include=False)
    assert {item.state for item in (*shown.plans, *shown.notes, *shown.references)} == {"left-out"}
    memory = commit(repo)
    assert (memory.plans, memory.notes, memory.references, len(memory.turns)) == ([], [], [], 2)
    assert not re.search("Wrap charge|private remark|Checkout fails", model.prompts[0])


def test_leaving_out_a_turn_or_a_session_is_remembered(repo):
    session = planned(repo)
    first, _ = pending.show(repo.workspace()).conversations[0].turns
    shown = choose(repo, first, include=False)
    assert [turn.state for turn in shown.conversations[0].turns] == ["left-out", "included"]
    memory = commit(repo)
    assert (prompts(repo, memory), memory.plans, memory.references) == (["Go ahead"], [], [])
    choose(repo, shown.conversations[0], include=False)
    session.turn("More", files=code("more"))
    assert commit(repo).turns == []
    session.turn("Yet more", files=code("yet"))
    (conversation,) = pending.show(repo.workspace()).conversations
    assert conversation.state == "left-out"
    assert choose(repo, conversation.turns[-1], include=True).conversations[0].turns[-1].state == "included"
    assert choose(repo, conversation, include=False).conversations[0].turns[-1].state == "left-out"
    choose(repo, conversation, include=True)
    assert prompts(repo, commit(repo)) == ["Yet more"]


def test_a_candidate_that_is_pulled_in_goes_with_one_commit(repo):
    Session(repo).turn("Should we queue these?").turn("And lunch?")
    repo.write(code("by_hand"))
    shown = pending.show(repo.workspace())
    assert shown.conversations == []
    wanted, other = shown.candidates[0].turns
    assert (wanted.title, wanted.state) == ("Should we queue these?", "candidate")
    choose(repo, shown.candidates[0], include=True)
    shown = choose(repo, other, include=False)
    assert [turn.state for turn in shown.conversations[0].turns] == ["included", "candidate"]
    memory = commit(repo)
    assert (prompts(repo, memory), memory.turns[0].why) == (["Should we queue these?"], "pulled in by you")
    assert commit(repo, code("later")).turns == []


def test_staged_changes_come_first_even_with_no_commit_yet(sandbox):
    repo = sandbox.repo()
    repo.git("switch", "-q", "--orphan", "fresh")
    assert pending.show(repo.workspace()).changes == "none"
    Session(repo).turn("One", files=code("one")).turn("Two", files=code("two"))
    repo.git("add", "two.py")
    shown = pending.show(repo.workspace())
    assert (shown.changes, shown.files) == ("staged", ["two.py"])
    assert [(t.title, t.state) for t in shown.conversations[0].turns] == [("One", "candidate"), ("Two", "included")]


def test_a_note_waits_for_a_new_commit_of_its_own_work_tree(repo, sandbox):
    repo.git("switch", "-qc", "side")
    picked = commit(repo, code("side")).commit_hash
    repo.git("switch", "-q", "main")
    repo.git("worktree", "add", "-q", "../other")
    repo.commit("Just before", code("before"))
    repo.write({"my notes.md": "\ufeff---\r\nx: 1\r\n---\r\n# Dessin détaillé\r\nFirst"})
    note = notes.add(repo.workspace(), "", "my notes.md", "", pinned=False)
    assert notes.add(repo.workspace(), "", "my notes.md", "", pinned=False).id == note.id
    repo.git("cherry-pick", picked)
    commit(type(repo)(sandbox, sandbox.folder / "other"), code("elsewhere"))
    assert not any(stored.memory.notes for stored in repo.workspace().index.recent(10))
    repo.write({"my notes.md": "Second"})
    (held,) = commit(repo, code("mine")).notes
    assert (held.title, held.format, held.content) == ("Dessin détaillé", "markdown", "Second")
    repo.git("commit", "-q", "--amend", "-m", "Reworded")
    assert [each["id"] for each in repo.memory()["notes"]] == [note.id]


@pytest.mark.parametrize(
    ("text", "file", "reason"),
    [
        (" \n", "", "empty"),
        ("x" * 200_001, "", "larger than"),
        ("text", "README.md", "either"),
        ("", "missing.md", "not a file"),
        ("", "utf16.md", "not UTF-8"),
        ("", ".env", "kept from models"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_note_is_refused(repo, text, file, reason):
    repo.write({"utf16.md": "Hello".encode("utf-16"), ".env": "A=1"})
    with pytest.raises(BadInput, match=reason):
        notes.add(repo.workspace(), text, file, "", pinned=False)


def test_unknown_ids_and_damaged_choices(repo):
    first = notes.add(repo.workspace(), "Same start", "", "", pinned=False)
    notes.add(repo.workspace(), "Same start again", "", "", pinned=False)
    with pytest.raises(BadInput, match="several"):
        notes.remove(repo.workspace(), "same")
    with pytest.raises(NotFound):
        pending.choose(repo.workspace(), [first.id, "nothing"], include=False)
    assert {note.state for note in pending.show(repo.workspace()).notes} == {"included"}
    (repo.root / ".git/jolli/choices.json").write_text("{")
    with pytest.raises(BadInput, match="damaged"):
        pending.show(repo.workspace())


async def test_an_agent_adds_a_note_over_mcp(repo):
    server = StdioServerParameters(command=JOLLI, args=["mcp"], cwd=repo.root, env=repo.sandbox.env)
    async with Client(server) as client:
        assert not (await client.call_tool("add_note", {"text": "Keep the API"})).is_error
        assert (await client.call_tool("add_note", {"file": "README.md"})).is_error
    assert [note.content for note in commit(repo, code("one")).notes] == ["Keep the API"]


def test_the_commands(repo):
    planned(repo)
    assert "next commit" in repo.jolli("note", "add", "-", stdin="Cap at 8 \x1b[31mseconds").stdout
    readme = repo.json("note", "add", "README.md", "--json")
    assert readme["title"] == "Project"
    repo.jolli("note", "remove", readme["id"])
    (line,) = repo.jolli("note", "list").stdout.splitlines()
    shown = repo.jolli("pending", "--pin", "retry", "--leave-out", line.split()[0]).stdout
    assert "edited retry.py" in shown and ", pinned)" in shown and "[-] cap-at-8" in shown and "\x1b" not in shown
    assert repo.json("pending", "--pull-in", "cap", "--json")["notes"][0]["state"] == "included"
