import json

import pytest

from jolli_server.capture import references
from jolli_server.errors import NotFound
from jolli_server.methods.edit import edit, forget
from jolli_server.methods.search import search
from jolli_server.methods.sync import sync
from jolli_server.records import Conversation, Evidence, Link, Message, Plan, Reference, Turn, TurnRef
from jolli_server.store import bank
from support.memories import remember, topic
from support.traces import WORD, traces


def talk(repo, text):
    id = repo.workspace().private.save_turn(Turn(1, "", [Message("human", text)]))
    return [Conversation("claude", "s", [TurnRef(id, id, "its edits")])]


@pytest.fixture
def secret(repo, sandbox):
    """A memory with the word in each of its parts, after one without it."""
    sandbox.configure(syncTranscripts=True)
    remember(repo, "HEAD", topic("Kept", "Harmless reasoning"), conversations=talk(repo, "Harmless talk"))
    repo.commit("Round totals", {"total.py": "x\n"})
    remember(repo, author="draft", conversations=talk(repo, f"An early form of the {WORD} turn"))
    conversations = talk(repo, f"We chose {WORD}")
    reference = Reference("k", "linear", "S-1", WORD, "", "")
    repo.workspace().private.save(references.body_file(reference), f"About {WORD}")
    evidence = [Evidence(conversations[0].turns[0].id, 0, 0, 18)]
    parts = {"conversations": conversations, "references": [reference], "plans": [Plan("p", WORD, "", "", WORD)]}
    return remember(repo, "HEAD", topic(WORD, f"Because {WORD}. " * 900, evidence=evidence), recap=WORD, **parts)


@pytest.mark.parametrize("reflogs", ["true", "always"])
def test_the_text_is_nowhere(repo, secret, call, sandbox, reflogs):
    repo.git("config", "core.logAllRefUpdates", reflogs)
    call(edit, commit="HEAD", recap=f"Still {WORD}")
    remember(repo, repo.commit("Later"), topic("Later", "Also harmless"))
    held_open = repo.workspace()
    bank.mirror(held_open)
    assert call(search, query=WORD).hits and call(search, query=WORD, all_repos=True).hits
    repo.jolli("compile")
    assert any("wiki" in path and path.endswith(".md") for path in traces(repo))
    page = next(sandbox.home.rglob("round-totals-*.md"))
    page.write_text(page.read_text() + "My own remark")

    assert "--yes" in repo.jolli("forget", "HEAD~1", check=False).stderr
    assert "would forget 1 memory and 2 turns" in repo.jolli("forget", "HEAD~1", "--dry-run").stdout
    assert len(traces(repo)) > 8
    assert "git gc --prune=now" in repo.jolli("forget", "HEAD~1", "--yes").stdout
    assert traces(repo) == []
    assert not call(search, query=WORD).hits and len(call(search, query="harmless", type="commit").hits) == 2
    assert any("turns" in path for path in traces(repo, "harmless talk"))
    repo.git("fsck", "--strict")
    assert call(forget, commit="HEAD~1", yes=True).memories == []


def test_a_revision_that_was_on_its_way_is_dropped(repo, secret, call):
    call(forget, commit="HEAD", yes=True)
    remember(repo, recap=WORD)
    assert traces(repo) == []


def test_every_hash_of_the_change_goes_and_a_sibling_stays(repo, secret, call):
    amended = repo.commit("Reworded", None, "--amend")
    remember(repo, amended, *secret.topics, derived_from=[Link(secret.commit_hash, "amend", "")])
    sibling = remember(repo, repo.commit("Sibling"), topic("Its own")).commit_hash
    repo.git("reset", "--soft", "HEAD~2")
    squashed = repo.commit("Squashed")
    remember(repo, squashed, *secret.topics, derived_from=[Link(c, "squash", "") for c in (amended, sibling)])
    revert = remember(repo, repo.commit("Revert"), derived_from=[Link(squashed, "revert", "")]).commit_hash
    assert len(call(forget, commit=squashed).memories) == 4
    result = call(forget, commit=amended, yes=True)
    relations = [(memory.commit_hash, memory.relation) for memory in result.memories]
    assert relations == [(amended, "chosen"), (secret.commit_hash, "source"), (squashed, "successor")]
    assert traces(repo) == [] and list(repo.workspace().index.many([sibling, revert])) == [sibling, revert]


def test_a_turn_that_another_memory_uses_stays_and_it_says_so(repo, secret, call):
    other = remember(repo, repo.commit("Second half"), conversations=secret.conversations).commit_hash
    result = call(forget, commit=secret.commit_hash, yes=True)
    assert result.turns == 1 and other[:8] in result.remains[0]
    assert repo.workspace().private.turn(secret.turns[0].id)
    call(forget, commit=other, yes=True)
    assert traces(repo) == []


def test_a_published_memory_does_not_come_back(repo, secret, origin, call, sandbox):
    assert call(forget, commit="HEAD").remains == []
    call(sync, yes=True)
    teammate = sandbox.clone(origin, "teammate")
    sandbox.configure(storageMode="orphan")
    call(sync, cwd=str(teammate.root))
    assert "was published to the team" in call(forget, commit="HEAD", yes=True).remains[0]
    assert "was published to the team" in call(forget, commit="HEAD~1").remains[0]
    assert traces(repo) == []
    assert call(sync).withdrawn == [secret.commit_hash] and traces(repo) == []
    call(sync, yes=True)
    assert traces(repo) == [] and "git objects" in traces(teammate)
    call(sync, cwd=str(teammate.root))
    assert len(call(forget, commit="HEAD", yes=True, cwd=str(teammate.root)).memories) == 1
    assert traces(teammate) == []


def test_a_memory_bank_from_before_does_not_bring_it_back(repo, secret, call, sandbox):
    bank.mirror(repo.workspace())
    sandbox.run("cp", "-r", sandbox.home / "Documents/jolli", "backup")
    call(forget, commit="HEAD", yes=True)
    repo.jolli("import", sandbox.folder / "backup")
    assert traces(repo) == []


def test_the_originals_store_does_not_bring_it_back(repo, call):
    commit = repo.git("rev-parse", "HEAD")
    summary = {"version": 3, "commitHash": commit, "commitMessage": "Start", "topics": [{"title": WORD}]}
    repo.git("switch", "-q", "--orphan", "jollimemory/summaries/v3")
    repo.commit("Add summary", {f"summaries/{commit}.json": json.dumps(summary)})
    repo.git("switch", "-q", "main")
    result = call(forget, commit=commit, yes=True)
    assert len(result.memories) == 1 and "original Jolli's own branch" in result.remains[0]
    repo.jolli("import")
    repo.git("branch", "-D", "jollimemory/summaries/v3")
    repo.git("reflog", "expire", "--expire=all", "--all")
    assert traces(repo) == []


def test_sha256_repositories(sandbox, call):
    repo = sandbox.repo("wide", "--object-format=sha256")
    remember(repo, recap=WORD)
    call(forget, commit="1", yes=True, cwd=str(repo.root))
    assert traces(repo) == []


def test_an_unknown_commit(call):
    with pytest.raises(NotFound, match="names no commit"):
        call(forget, commit="nope", yes=True)
