"""Work grows no faster than the job. It is counted, not timed."""

import time
from collections import Counter

import pytest

from jolli_server.capture import catalog, schedule, worker
from jolli_server.capture.queue import BACKFILL, Job, Queue
from support.chat import Chat, code, sessions


@pytest.fixture
def calls(monkeypatch):
    counted = Counter()

    def count(owner, name):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args: counted.update([name]) or real(*args))

    count(Queue, "get"), count(Queue, "add"), count(catalog, "load")
    return counted


@pytest.fixture
def repo(sandbox):
    sandbox.env["JOLLI_NO_DAEMON"] = "1"
    repo = sandbox.repo().enable()
    (repo.root / ".git/jolli/hook.sh").write_text("exit 0\n")
    return repo


def grow(repo, count, who="Mate <mate@example.com>", start=1_700_000_000):
    """Add commits to main, each with a file of its own. Returns them oldest first."""
    stream = [
        f"commit refs/heads/main\ncommitter {who} {start + n} +0000\ndata <<END\nChange {n}\nEND\n"
        + "from refs/heads/main^0\n" * (n == 0)
        + f"M 100644 inline d{n % 50}/f{n}\ndata <<END\nline {n}\nEND\n"
        for n in range(count)
    ]
    repo.git("fast-import", "--quiet", stdin="".join(stream))
    return repo.git("rev-list", "--reverse", f"-n{count}", "main").split()


def test_a_long_queue_is_not_listed_for_each_job(repo, calls):
    ws = repo.workspace()
    for n in range(300):  # Git has none of these, so each takes one step.
        ws.private.save(f"queue/{n:040x}.json", Job(f"{n:040x}", 1, n, "model"), durable=False)
    worker.once(ws, lambda _: None)
    assert calls["get"] < 300 * 300 / 6 and not Queue(ws.private).jobs()


def test_a_backfill_lists_sessions_once_and_lets_a_new_commit_go_first(repo, calls):
    old, ws = grow(repo, 12), repo.workspace()
    for n, commit in enumerate(old):
        Queue(ws.private).add(Job(commit, 1_700_000_000 + n, action=BACKFILL))
    new = repo.commit("New", {"new": "new"})
    worker.drafts(ws)
    stored = ws.index.many([*old, new])
    assert min(stored, key=lambda commit: stored[commit].memory.generated_at) == new
    assert [each.status for each in stored.values()] == ["current"] * 13 and calls["load"] == 2
    assert not schedule.due(ws, "draft")


def test_of_thousands_of_pulled_commits_only_ours_is_looked_at(sandbox, repo, calls):
    host = sandbox.clone(repo.root, "host", "-c", "user.email=host@example.com")
    repo.git("checkout", "-qb", "feature")
    chat = Chat(repo).turn("Write a", {"a.py": code("a")})
    ours = repo.commit("Add a")
    host.git("fetch", "-q")
    host.git("cherry-pick", ours)
    landed = host.git("rev-parse", "HEAD")
    grow(host, 2500, start=int(time.time()))
    repo.git("fetch", "-q", host.root, "main:refs/remotes/origin/main")
    worker.drafts(repo.workspace())
    assert calls["add"] == 2 and sessions(repo.memory(landed)) == {chat.id}
