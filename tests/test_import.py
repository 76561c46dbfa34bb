import json
import shutil
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from jolli_server.capture.references import body_file
from jolli_server.errors import NotFound
from jolli_server.features import importing
from jolli_server.features.importing.convert import TEXT_LIMIT
from jolli_server.git import objects
from jolli_server.records import Conversation, Message, Turn, TurnRef
from jolli_server.store import bank, history
from support.memories import remember, topic
from support.traces import files_with

SAMPLES = Path(__file__).parent / "samples/original"
EXPECTED = json.loads((SAMPLES / "store-expected.json").read_text())
SECRET = "ghp_" + "a1B2c3D4e5" * 4
SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS repos (id, repo_identity, repo_name, worktree_root, remote_url);
CREATE TABLE IF NOT EXISTS memories (repo_id, commit_hash, parent_hash, child_pos, summary_json);
CREATE TABLE IF NOT EXISTS transcripts (transcript_id, sessions_blob);
CREATE TABLE IF NOT EXISTS memory_transcripts (commit_hash, transcript_id);
CREATE TABLE IF NOT EXISTS context (repo_id, kind, context_key, source, native_id, body_md);
CREATE TABLE IF NOT EXISTS commit_aliases (repo_id, old_hash, target_hash);
"""


@pytest.fixture
def ledger(sandbox):
    """A repository whose store was written by the original Jolli 0.99.14."""
    clone = sandbox.clone(SAMPLES / "store.bundle", "ledger")
    clone.git("fetch", "-q", "--update-head-ok", "origin", "refs/heads/*:refs/heads/*")
    clone.git("remote", "remove", "origin")
    return clone


def summary(commit, title, version=5, **fields):
    topics = [{"title": title, "trigger": "", "response": "", "decisions": "Why"}] if title else []
    always = {"version": version, "commitHash": commit, "commitMessage": "Message", "commitAuthor": "Dev"}
    when = {"commitDate": "2026-05-01T10:00:00+02:00", "branch": "main", "generatedAt": "2026-05-01T10:00:05.000Z"}
    return always | when | {"topics": topics} | fields


def transcript(*texts):
    entries = [{"role": ("human", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
    return {"sessions": [{"sessionId": "s", "source": "codex", "entries": entries}]}


def encoded(files):
    return {path: (text if isinstance(text, str) else json.dumps(text)).encode() for path, text in files.items()}


def to_branch(repo, files):
    git = repo.workspace().repo
    tip = git.resolve(importing.BRANCH) or ""
    objects.move(git, importing.BRANCH, objects.commit(git, tip, encoded(files), "Add"), tip)


def to_bank(repo, name, files):
    folder = repo.sandbox.home / "Documents/jolli" / name
    files = files | {"config.json": {"version": 1, "repoName": repo.root.name}}
    repo.write({folder / ".jolli" / path: content for path, content in encoded(files).items()})
    return folder


def to_database(sandbox, **tables):
    path = sandbox.home / ".jolli/jollimemory/jollimemory.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(SCHEMA)
        for table, rows in tables.items():
            db.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(rows[0]))})", rows)
    return path


def stored(repo, commit):
    return repo.workspace().index.get(commit).memory


def titles(repo, commit):
    return [item.title for item in stored(repo, commit).topics]


def words(repo, commit):
    private = repo.workspace().private
    return [message.text for turn in stored(repo, commit).turns for message in private.turn(turn.id).messages]


def run(repo):
    return importing.from_original(repo.workspace(), again=True)


def test_the_originals_own_store_opens_on_first_use_with_every_value(ledger):
    listed = ledger.json("view", "--count", "99", "--format", "json")
    assert {row["commitHash"] for row in listed} == {root["hash"] for root in EXPECTED["roots"]}
    ws = ledger.workspace()
    assert len(list(ws.history.read(ws.history.tip()))) == EXPECTED["indexEntries"]

    def descendants(memory):
        return [each for link in memory.sources for each in [link.commit, *descendants(stored(ledger, link.commit))]]

    for root in EXPECTED["roots"]:
        memory, status, *_ = ws.index.get(root["hash"])
        said = [
            json.loads(ledger.git("show", f"{importing.BRANCH}:transcripts/{id}.json")) for id in root["transcripts"]
        ]
        assert root == {
            "hash": memory.commit_hash,
            "branch": memory.branch,
            "message": memory.commit_message,
            "commitType": memory.commit_type,
            "topicTitles": [item.title for item in memory.topics],
            "childHashes": [link.commit for link in memory.sources],
            "descendantHashes": descendants(memory),
            "plans": [plan.slug for plan in memory.plans if plan.content],
            "notes": [note.id for note in memory.notes if note.content],
            "references": [r.archived_key for r in memory.references if ws.private.load(body_file(r), str)],
            "transcripts": memory.extra.get("transcripts", []),
            "commitInBundle": status != "dropped",
        }
        entries = [entry["content"] for each in said for session in each["sessions"] for entry in session["entries"]]
        assert words(ledger, root["hash"]) == entries
    assert "SETNX" not in ledger.git("log", "-p", "refs/jollimemory/summaries/v3")
    assert ledger.git("rev-parse", importing.BRANCH) == EXPECTED["orphanTip"]
    again = ledger.jolli("import")
    assert again.stdout.startswith("Nothing new") and "raw transcripts" in again.stderr


def test_enable_imports_and_mentions_the_raw_transcripts(ledger):
    said = ledger.jolli("enable", "-y").stdout
    assert f"Imported {EXPECTED['indexEntries']} memories" in said and "raw transcripts" in said


def test_what_was_forgotten_is_not_imported_again_under_any_hash(repo):
    old, new = repo.git("rev-parse", "HEAD"), "a" * 40
    to_branch(repo, {f"summaries/{old}.json": summary(old, "hush"), f"transcripts/{old}.json": transcript("hush")})
    repo.jolli("forget", old, "--yes")
    to_branch(repo, {f"summaries/{new}.json": summary(new, "hush", children=[summary(old, "")])})
    assert run(repo).imported == 0
    assert not list((repo.root / ".git/jolli").glob("turns/*/*"))


def test_older_versions_spread_topics_and_transcripts_over_the_tree(repo):
    a, b, c, d, e = (letter * 40 for letter in "abcde")
    three = summary(a, "Root", 3, commitType="squash", children=[summary(b, "Newer", 3), summary(c, "Older", 3)])
    four = summary(d, "", 4, children=[summary(e, "Replaced", 4)])
    files = {f"summaries/{a}.json": three, f"summaries/{d}.json": four, "index.json": {"commitAliases": {"f" * 40: a}}}
    to_branch(repo, files | {f"transcripts/{x}.json": transcript(f"About {x[0]}") for x in (a, c, e)})
    assert run(repo).imported == 6
    assert titles(repo, a) == titles(repo, "f" * 40) == ["Older", "Newer", "Root"]
    assert (titles(repo, d), titles(repo, e)) == ([], ["Replaced"])
    assert (words(repo, a), words(repo, d)) == (["About c", "About a"], ["About e"])
    assert stored(repo, a).commit_date == "2026-05-01T08:00:00.000Z"


def test_all_three_places_are_merged_and_later_additions_picked_up(sandbox, repo):
    first, second, third, fourth = (repo.commit(name) for name in "1234")
    old, other = "a" * 40, "b" * 40
    repo.git("remote", "add", "origin", "git@example.com:acme/project.git")
    to_branch(repo, {f"summaries/{first}.json": summary(first, "Frozen")})
    plan = {"slug": "plan-1", "title": "Plan"}
    reference = {"archivedKey": "jira:A-1-abcd1234", "source": "jira", "nativeId": "A-1", "title": "Ticket"}
    root = summary(second, "In the database", commitType="amend", plans=[plan], references=[reference])
    path = to_database(
        sandbox,
        repos=[(1, "https://example.com/acme/project", "project", "/elsewhere", None), (2, "x", "x", "/x", None)],
        memories=[
            (1, first, None, 0, json.dumps(summary(first, "Regenerated", generatedAt="2026-06-01T00:00:00.000Z"))),
            (1, second, None, 0, json.dumps(root)),
            (1, old, second, 0, json.dumps(summary(old, "Amended away"))),
            (2, other, None, 0, json.dumps(summary(other, "Another repository's"))),
        ],
        transcripts=[("t", zlib.compress(json.dumps(transcript("Question", "Answer")).encode()))],
        memory_transcripts=[(second, "t")],
        context=[(1, "plan", "plan-1", None, None, "Steps"), (1, "reference", "k", "jira", "A-1", "Body")],
    )
    to_bank(repo, "my project-2", {f"summaries/{third}.json": summary(third, "In the bank")})
    to_bank(repo, "my project", {f"summaries/{other}.json": summary(other, "A namesake's")})
    before = path.read_bytes()
    importing.catch_up(repo.workspace())
    assert [titles(repo, c) for c in (first, second, third)] == [["Regenerated"], ["In the database"], ["In the bank"]]
    ws, memory = repo.workspace(), stored(repo, second)
    assert (memory.plans[0].content, ws.private.load(body_file(memory.references[0]), str)) == ("Steps", "Body")
    assert (words(repo, second), ws.index.get(old).status) == (["Question", "Answer"], "superseded")
    assert ws.index.get(other) is None and path.read_bytes() == before

    tip = ws.history.tip()
    assert run(repo).imported == 0 and ws.history.tip() == tip
    remember(repo, third, topic("Edited here"), author="person")
    to_database(sandbox, memories=[(1, fourth, None, 0, json.dumps(summary(fourth, "Later")))])
    importing.catch_up(repo.workspace())
    assert titles(repo, fourth) == ["Later"]
    newer = {"generatedAt": "2026-07-01T00:00:00.000Z"}
    to_branch(repo, {f"summaries/{c}.json": summary(c, "Newest", **newer) for c in (first, third)})
    importing.catch_up(repo.workspace())
    assert (titles(repo, first), titles(repo, third)) == (["Newest"], ["Edited here"])
    assert len(ws.history.get(first).heads()) == 1


def test_everything_is_redacted_on_the_way_in(repo):
    commit = repo.git("rev-parse", "HEAD")
    attached = {
        "plans": [{"slug": "p", "title": SECRET}],
        "notes": [{"id": "n", "content": SECRET}],
        "references": [{"archivedKey": "jira:A-1", "source": "jira", "nativeId": "A-1", "title": SECRET}],
    }
    files = {f"summaries/{commit}.json": summary(commit, SECRET, transcripts=["t"], unknown=[SECRET], **attached)}
    files |= {"transcripts/t.json": transcript(f"Use {SECRET}"), "plans/p.md": SECRET, "references/jira/A-1.md": SECRET}
    to_bank(repo, "my project", files)
    assert run(repo).imported == 1
    assert words(repo, commit) == ["Use [REDACTED]"]
    assert SECRET not in repo.git("cat-file", "--batch-all-objects", "--batch")
    assert not files_with(repo, SECRET, repo.root / ".git/jolli")


def test_what_cannot_be_read_is_reported_and_spares_the_rest(sandbox, repo):
    good, a, b = repo.git("rev-parse", "HEAD"), "a" * 40, "b" * 40
    (sandbox.home / "private.md").write_text("Not a plan")
    odd = summary(good, "Half \ud83d", recap=None, transcripts=["t"], plans=[{"slug": "../../../../../private"}])
    files = {
        f"summaries/{good}.json": "\ufeff" + json.dumps(odd),
        "plans/other.md": "",
        "summaries/cut.json": '{"version": 5',
        "summaries/list.json": [],
        "summaries/option.json": summary("--all", "No hash"),
        f"summaries/{a}.json": summary(a, "", topics=[{"title": ["not", "text"]}]),
        f"summaries/{b}.json": summary(b, "", 1),
        "transcripts/t.json": "{",
    }
    to_bank(repo, "my project", files)
    to_database(sandbox).write_bytes(b"not a database" * 100)
    result = run(repo)
    assert (result.imported, len(result.skipped)) == (1, 7)
    assert (titles(repo, good), stored(repo, good).plans[0].content) == (["Half ?"], "")


def test_a_transcript_past_the_limit_is_named_and_its_memory_comes_without_it(sandbox, repo):
    commit = repo.git("rev-parse", "HEAD")
    to_database(
        sandbox,
        repos=[(1, "", "", str(repo.root), None)],
        memories=[(1, commit, None, None, json.dumps(summary(commit, "Kept", transcripts=["t"])))],
        transcripts=[("t", zlib.compress(b" " * (TEXT_LIMIT + 2), 1))],
    )
    assert run(repo).skipped == ["transcripts/t.json: it is larger than 200 MB"]
    assert titles(repo, commit) == ["Kept"]


def test_a_repository_that_the_original_never_saw_is_left_untouched(sandbox, repo):
    to_database(sandbox, repos=[(1, "x", "x", "/x", None)])
    importing.catch_up(repo.workspace())
    assert repo.jolli("import").stdout.startswith("Found no data")
    assert not (repo.root / ".git/jolli").exists()


def test_a_memory_bank_restores_a_repository(sandbox, repo):
    sandbox.configure(syncTranscripts=True)
    turn = repo.workspace().private.save_turn(Turn(1, "", [Message("human", "Why so?")]))
    said = [Conversation("claude", "s", [TurnRef("k", turn, "edits")])]
    remember(repo, "HEAD", topic("First"), author="person")
    bank.mirror(repo.workspace())
    remember(repo, "HEAD", topic("Second"), author="person")
    kept = remember(repo, "HEAD", topic("Third"), author="person", conversations=said)
    gone = remember(repo, repo.commit("Forgotten on the new machine")).commit_hash
    bank.mirror(repo.workspace())
    shutil.move(sandbox.home / "Documents/jolli", sandbox.folder / "old bank")

    fresh = sandbox.clone(repo.root, "fresh")
    fresh.workspace().history.write({f"{history.folder(gone)}/{history.TOMBSTONE}": b""}, "Forget")
    assert fresh.json("import", "../old bank", "--json")["imported"] == 1
    ws = fresh.workspace()
    assert list(ws.history.get(kept.commit_hash).heads().values()) == [kept]
    assert (words(fresh, kept.commit_hash), ws.history.get(gone).by_id) == (["Why so?"], {})
    assert importing.from_folder(ws, sandbox.folder / "old bank/my project").imported == 0
    with pytest.raises(NotFound, match="no memory of a commit"):
        importing.from_folder(ws, sandbox.home)


@pytest.mark.parametrize("action", ["status", "off", "inspect"])
def test_telemetry_says_that_nothing_is_collected(sandbox, repo, action):
    assert "collects no usage data" in repo.jolli("telemetry", action, cwd=sandbox.home).stdout
