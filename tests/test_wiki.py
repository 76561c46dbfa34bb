import re
import shutil
from urllib.parse import unquote

import pytest

from jolli_server.errors import BadInput, NotFound
from jolli_server.features.wiki import decisions, themes, upkeep
from jolli_server.features.wiki.themes import Entry, Theme
from jolli_server.methods.search import BankItemParams, BankParams, SearchParams, bank, bank_item, search
from jolli_server.methods.wiki import (
    CompileParams,
    ThemeParams,
    TimelineParams,
    WikiParams,
    compile,
    timeline,
    wiki,
    wiki_page,
)
from jolli_server.records import Evidence, Link, Message, Turn
from jolli_server.store import history
from support.memories import remember, topic
from support.sandbox import eventually
from support.traces import unpacked

STORY = [
    (
        "Cache sessions in Redis",
        "- **Redis for sessions**: shared between workers\n- Expire after a day",
        "sessions.py",
    ),
    ("Retry outgoing webhooks", "- Six attempts cover a deploy", "webhooks/send.py"),
    ("Move the session cache to SQLite", "- **SQLite instead of Redis**: one service fewer", "sessions.py"),
    ("Add jitter to webhook retries", "- Full jitter spreads the load", "webhooks/send.py"),
    ("Print invoices as PDF", "- Render on the server", "sessions.py"),
]
SESSIONS = "cache-sessions-in-redis"


def work(repo, title, decided, path, **fields):
    commit = repo.commit(title, {path: title})
    remember(repo, "HEAD", topic(title, decided, **fields))
    return commit


def trace(repo, slug):
    return timeline(repo.context(), TimelineParams(slug=slug))


def titles(repo):
    return {page.title: page.commit_count for page in wiki(repo.context(), WikiParams()).pages}


def files(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.fixture
def story(repo):
    return [work(repo, *step) for step in STORY]


@pytest.fixture
def folder(sandbox):
    return sandbox.home / "Documents/jolli/my project/_wiki"


def test_compile_with_no_model(repo, story, folder):
    done = repo.jolli("compile")
    assert "3 pages (3 changed)" in done.stdout
    assert "No model is set up" in done.stderr
    assert titles(repo) == {"Cache sessions": 2, "Retry webhooks": 2, "Print invoices as PDF": 1}
    standing, gone = (folder / f"topic--{SESSIONS}.md").read_text().split("## No longer in force")
    assert "Expire after a day" in standing
    assert "Redis for sessions" not in standing
    assert re.search(f"Redis for sessions.*\n.*Probably replaced in .`{story[2][:8]}`.*SQLite instead", gone)
    links = [link for text in files(folder).values() for link in re.findall(r"\]\((.*?)\)", text)]
    assert len(links) > 10
    assert all((folder / unquote(link)).is_file() for link in links)
    assert repo.json("compile", "--format", "json")["written"] == 0


def test_a_merged_decision_stands_until_its_replacement_is_merged(repo):
    work(repo, *STORY[0])
    repo.git("switch", "-c", "sqlite")
    work(repo, *STORY[2])
    text = wiki_page(repo.context(), ThemeParams(slug=SESSIONS)).markdown
    assert "(not merged yet) by: **SQLite" in text
    assert "No longer in force" not in text
    repo.git("branch", "-f", "main")
    assert "No longer in force" in wiki_page(repo.context(), ThemeParams(slug=SESSIONS)).markdown


def test_a_topic_with_no_decision_shows_its_reason(repo):
    work(repo, "Retry webhooks", "", "a.py", trigger="Workers retry\nin step.")
    assert [step.decision for step in trace(repo, "retry-webhooks").timeline] == ["Workers retry in step."]
    assert search(repo.context(), SearchParams(query="workers")).hits[0].snippet == "Workers retry in step."


def test_a_path_that_no_file_could_have_stops_nothing(repo):
    work(repo, "Cache sessions", "- In Redis", "sessions.py", files_affected=["a\0b"])
    assert titles(repo) == {"Cache sessions": 1}


def test_a_full_theme_leaves_new_topics_to_another_page(repo, monkeypatch):
    monkeypatch.setattr(themes, "FULL", 3)
    for number in range(5):
        work(repo, f"Retry outgoing webhooks {number}", "- Six attempts cover a deploy", "webhooks/send.py")
    assert sorted(page.commit_count for page in wiki(repo.context(), WikiParams()).pages) == [2, 3]


def test_commit_by_commit_gives_what_a_rebuild_gives(repo, folder):
    for step in STORY:
        work(repo, *step)
        upkeep.after_capture(repo.workspace())
    grown = files(folder)
    shutil.rmtree(folder)
    compile(repo.context(), CompileParams(rebuild=True))
    assert files(folder) == grown
    (repo.root / ".git/jolli/wiki.db").write_text("rubbish" * 999)
    assert len(titles(repo)) == 3


def test_a_timeline_is_found_by_slug_or_by_words(repo, story):
    for asked in (SESSIONS, "why did we stop using redis?", "sesion cache"):
        steps = trace(repo, asked).timeline
        assert [step.source_id for step in steps] == [story[0], story[0], story[2]]
        assert [step.replaced_by for step in steps] == [steps[2].id, "", ""]
        assert steps[1].decision == "Expire after a day"
    assert timeline(repo.context(), TimelineParams(slug=SESSIONS, limit=1)).earlier == 2
    with pytest.raises(NotFound):
        trace(repo, "kangaroo")
    with pytest.raises(BadInput):
        trace(repo, " ")


@pytest.mark.parametrize(
    ("earlier", "later", "replaced"),
    [
        ("Poll every minute", "Push events rather than polling, as it is quicker", True),
        ("Sign tokens with HS256", "Switched signing from HS256 to RS256", True),
        ("Use a mutex", "Replaced the mutex with a channel", True),
        ("**Cron job**: simplest", "**Queue over cron**: retries come free", True),
        ("Sign with HS256", "Sign with RS256, not HS256.", True),
        ("SQLite instead of Redis", "Files instead of Redis", False),
        ("Keep a day of logs because Redis is small", "SQLite instead of Redis", False),
        ("Send mail with TLS", "Retry three times", False),
    ],
)
def test_replacement_is_inferred_from_wording(earlier, later, replaced):
    rest = "", [], [], "", "", "", "", "", "current", {}
    entries = [Entry(name, name, "Title", text, *rest) for name, text in (("a", earlier), ("b", later))]
    assert bool(decisions.of_theme(Theme("s", "a", entries))[0].replaced_by) is replaced


def test_the_wiki_follows_amend_revert_and_reset(repo, story):
    assert len(titles(repo)) == 3
    amended = repo.commit("Print invoices", {"b.py": ""}, "--amend")
    remember(repo, "HEAD", topic(*STORY[4][:2]), derived_from=[Link(story[4], "amend", "hook")])
    assert [step.source_id for step in trace(repo, "print-invoices-as-pdf").timeline] == [amended]
    repo.git("reset", "--hard", story[2])
    assert titles(repo) == {"Cache sessions": 2, "Retry outgoing webhooks": 1}
    repo.git("revert", "--no-edit", "HEAD")
    remember(repo, "HEAD", topic("Undo"), derived_from=[Link(story[2], "revert", "message")])
    steps = trace(repo, SESSIONS).timeline[:3]
    assert [(step.status, step.replaced_by) for step in steps] == [("current", "")] * 2 + [("reverted", "")]


def test_private_evidence_is_in_the_timeline_and_in_no_page(repo, model, folder):
    turn = repo.workspace().private.save_turn(Turn(1, "", [Message("human", "walrus")]))
    work(repo, *STORY[0], evidence=[Evidence(turn, 0, 0, 6), Evidence(turn, 0, 0, 1, text="a promoted quotation")])
    compile(repo.context(), CompileParams())
    assert trace(repo, "walrus").timeline[-1].evidence[0].text == "walrus"
    page = wiki_page(repo.context(), ThemeParams(slug=SESSIONS))
    assert "a promoted quotation" in page.markdown
    assert page.path == str(folder / f"topic--{SESSIONS}.md")
    written = [path.read_text() for path in folder.parent.rglob("*") if path.is_file()]
    assert "walrus" not in str([page, written, model.prompts[0]])


def joining(request):
    """Joins the groups on sessions and invoices, and names numbers that do not exist."""
    text = str(request["messages"])
    groups = [int(n) for n in re.findall(r"Group (\d+): (?:Cache|Print)", text)]
    old, new = (int(re.search(rf"(\d+)\. \([^)]*\) {words}", text)[1]) for words in ("Expire", "Render"))
    pairs = [{"old": old, "new": new}, {"old": new, "new": old}, {"old": 99, "new": 0}]
    page = {"groups": [*groups, 99], "title": "Server state", "overview": "Aardvark.", "replaced": pairs}
    return {"pages": [page]}


def test_a_model_joins_names_and_judges(repo, story, model, folder):
    model.reply = joining
    done = compile(repo.context(), CompileParams())
    assert (done.pages, done.model_calls, done.unread) == (2, 1, 1)
    assert titles(repo) == {"Server state": 3, "Retry webhooks": 2}
    steps = trace(repo, "aardvark").timeline
    assert [(step.replaced_by, step.inferred) for step in steps if step.replaced_by] == [(steps[3].id, False)]
    for all_repos in (False, True):
        hits = search(repo.context(), SearchParams(query="aardvark", all_repos=all_repos)).hits
        assert [hit.id for hit in hits] == [f"topic:{SESSIONS}"]
    assert len(files(folder)) == 3


def test_a_failing_model_leaves_a_wiki(repo, story, model):
    model.outage = 529
    done = compile(repo.context(), CompileParams())
    assert (done.written, done.unread, len(model.requests)) == (3, 3, 1)
    assert "without the model" in done.notice


def test_ten_commits_cost_one_call(repo, model):
    for number in range(12):
        work(repo, f"Tune the cache {number}", "", "cache.py")
        upkeep.after_capture(repo.workspace())
        assert len(model.requests) == (number >= 9)


def test_real_commits_and_edits_reach_the_pages_unasked(repo, folder):
    repo.enable()
    for title, _, path in STORY[:3]:
        repo.commit(title, {path: title})
    repo.wait()
    page = folder / f"topic--{SESSIONS}.md"
    eventually(lambda: page.exists() and "2 commits" in page.read_text())
    assert [hit["slug"] for hit in repo.json("search", "session", "--type", "topic")["hits"]] == [SESSIONS]
    repo.jolli("edit", "HEAD", "--topic", "1", "--decisions", "Keep a walrus")
    assert "Keep a walrus" in page.read_text()


def test_manual_mode_writes_nothing_until_asked(repo, sandbox, story, folder):
    sandbox.configure(wikiRebuild="manual")
    upkeep.after_capture(repo.workspace())
    assert len(titles(repo)) == 3
    assert not folder.exists()
    sandbox.configure(storageMode="orphan")
    assert compile(repo.context(), CompileParams()).folder is None
    assert not folder.parent.exists()


def test_an_edited_page_is_left_alone(repo, story, folder):
    compile(repo.context(), CompileParams())
    page = folder / f"topic--{SESSIONS}.md"
    page.write_text(mine := page.read_text() + "My own remark.\n")
    work(repo, "Shard the session cache", "- By user", "sessions.py")
    assert compile(repo.context(), CompileParams(rebuild=True)).edited == [page.name]
    assert page.read_text() == mine


@pytest.mark.parametrize("then", ["forget", "search", "damage"])
def test_a_forgotten_memory_leaves_every_file(repo, sandbox, model, folder, then):
    secret = work(repo, "Cache xylophone sessions", "- Xylophone it is", "sessions.py")
    work(repo, *STORY[0])
    model.reply = {"pages": [{"groups": [1], "title": "Xylophone", "overview": "Xylophone.", "replaced": []}]}
    compile(repo.context(), CompileParams())
    assert search(repo.context(), SearchParams(query="xylophone", type="topic")).hits
    for page in folder.iterdir():
        page.write_text(page.read_text() + "Edited.")
    if then == "damage":
        (repo.root / ".git/jolli/wiki.db").unlink()
    if then == "search":  # As when a teammate's tombstone arrives.
        repo.workspace().history.write({f"{history.folder(secret)}/{history.TOMBSTONE}": b""}, "Forget")
        assert search(repo.context(), SearchParams(query="xylophone")).hits == []
    else:
        repo.jolli("forget", secret, "--yes")
    assert sorted(files(folder)) == ["_index.md", f"topic--{SESSIONS}.md"]
    for path in [*folder.parent.rglob("*"), *repo.root.glob(".git/jolli/[sw]*")]:
        assert path.is_dir() or b"ylophon" not in unpacked(path) + path.name.encode(), path


def test_trunk_pages_hold_no_word_of_unmerged_work(repo, model):
    repo.git("switch", "-c", "secret")
    work(repo, "Cache xylophone sessions", "- Xylophone it is", "sessions.py")
    repo.git("switch", "main")
    landed = work(repo, *STORY[0])
    model.reply = {"pages": [{"groups": [1], "title": "Xylophone", "overview": "Xylophone.", "replaced": []}]}
    compile(repo.context(), CompileParams())
    assert titles(repo) == {"Xylophone": 2}
    (page,) = upkeep.trunk_pages(repo.workspace())
    assert [commit.hash for commit in page.commits] == [landed]
    assert "ylophone" not in str(page)


def test_browsing_the_bank(repo, sandbox, story):
    other = sandbox.repo("other")
    work(other, *STORY[1])
    for each in (repo, other):
        compile(each.context(), CompileParams())
    outside = str(sandbox.home)
    everything = bank(repo.context(), BankParams(cwd=outside))
    counts = [(r.repo, r.branches, r.wiki_pages) for r in everything.repositories]
    assert counts == [("my project", {"main": 5}, 3), ("other", {"main": 1}, 1)]
    assert len(everything.items) == 6
    for type in ("commit", "topic"):
        (hit,) = bank(repo.context(), BankParams(cwd=outside, repo="other", type=type)).items
        assert (
            "Six attempts" in bank_item(repo.context(), BankItemParams(cwd=outside, repo="other", id=hit.id)).markdown
        )
    for name, id in (("..", hit.id), ("other", "topic:../repository"), ("other", "commit:abc")):
        with pytest.raises(NotFound):
            bank_item(repo.context(), BankItemParams(repo=name, id=id))
