import pytest

from jolli_server.records import Link
from jolli_server.store import bank
from support.memories import remember, topic


@pytest.mark.parametrize("init", [(), ("--object-format=sha256",)])
def test_a_stored_memory_is_listed_and_mirrored(sandbox, init):
    repo = sandbox.repo("my project", *init)
    first = remember(repo)
    second = repo.commit("Add a heap", {"heap.py": "heap = []\n"})
    remember(repo, second, topic("Heap", "A pairing heap."))
    ws = repo.workspace()
    assert [(s.memory.commit_hash, s.status) for s in ws.index.recent(9)] == [
        (second, "current"),
        (first.commit_hash, "current"),
    ]
    assert sum("A pairing heap." in page.read_text() for page in bank.mirror(ws)) == 1
    assert repo.git("fsck", "--strict") == ""


def test_status_follows_git_and_is_undone_with_it(repo):
    old = repo.commit("One", {"a": "1"})
    remember(repo)
    new = repo.commit("Two", {"a": "2"}, "--amend")
    remember(repo, derived_from=[Link(old, "amend", "test")])

    def statuses():
        return [stored.status for stored in repo.workspace().index.many([old, new]).values()]

    assert statuses() == ["superseded", "current"]
    repo.git("reset", "--hard", old)
    assert statuses() == ["current", "superseded"]


def test_a_persons_revision_beats_a_later_one_by_a_model(repo):
    remember(repo, "HEAD", topic("Mine"), author="person")
    memory = remember(repo, "HEAD", topic("The model's"), predecessors=[])
    assert repo.workspace().index.get(memory.commit_hash).memory.topics[0].title == "Mine"


def test_a_damaged_index_is_rebuilt(repo):
    remember(repo)
    assert repo.workspace().index.count() == 1
    for path in (repo.root / ".git/jolli").glob("index-*"):
        path.write_bytes(b"not a database" * 1000)
    assert repo.workspace().index.count() == 1
