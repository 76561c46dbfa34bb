import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jolli_server.errors import BadInput, NotFound
from jolli_server.features.search import words
from jolli_server.features.search.documents import Document, sentences
from jolli_server.features.search.engine import Engine
from jolli_server.features.search.filters import Filters
from jolli_server.methods.registry import Params
from jolli_server.methods.search import SearchParams, reindex, search
from jolli_server.records import Evidence, Link, Message, Note, Plan, Turn
from jolli_server.store import bank, history
from support.memories import remember, topic
from support.traces import unpacked


def find(repo, query="", **params):
    return search(repo.context(), SearchParams(query=query, **params))


def hashes(repo, query, **params):
    return [hit.hash for hit in find(repo, query, **params).hits]


def work(repo, message, *topics, path="a.py", **fields):
    commit = repo.commit(message, {path: message})
    remember(repo, "HEAD", *topics, **fields)
    return commit


def found_in(texts, query):
    def job(index):
        with index.writing():
            for text in texts:
                document = Document("commit", text, "", "", "current", [""], [], sentences([("recap", text)]))
                index.update("", "commit", {text: document})
        return index.search(query, Filters(), 10)

    return Engine.run(None, job)


TEXTS = {
    "Add a RateLimiter to the gateway": [
        "limiter",
        "rate_limiter",
        "ratelimiter",
        "why did we add the limiter?",
        "gatew",
    ],
    "Failed webhooks get six retries": ["retry", "retrying", "sixretries", "webhok", "wehbooks", "webhoook", "webhaok"],
    "The office in Zürich": ["zurich", "ZÜRICH", "Zu\u0308rich"],
    "我们把数据库连接池改成了懒加载": ["连接池", "池", "为什么用连接池？"],
    "Port the parser to C++": ["c++"],
    "Plain C and C# bindings": ["c#", "c"],
    "Run the a-b experiment": ["a-b"],
    "The column is NOT NULL": ["NOT", '"not', "head:column", "NEAR(column)", "column*"],
    "Straße in Łódź": ["strasse", "lodz"],
    "Пул соединений": ["ПУЛ"],
    "कनेक्शन पूल बदला": ["पूल"],
    "연결풀을 바꿨다": ["연결풀"],
    "Call parseHTTPResponse twice": ["http", "parse_http_response"],
}


@pytest.mark.parametrize(("text", "query"), [(text, query) for text, queries in TEXTS.items() for query in queries])
def test_a_query_finds_only_its_text_and_marks_the_match(text, query):
    results = found_in(TEXTS, query)
    assert [hit.snippet for hit in results.hits] == [text]
    assert results.words
    assert all(word in text for word in results.words)


@pytest.mark.parametrize("query", ['"', "'", "*", "(", "\x00", "\ud800", "kangaroo"])
def test_a_query_with_no_known_word_finds_nothing(query):
    assert found_in(TEXTS, query).hits == []


@given(st.text())
def test_any_text_finds_itself(text):
    assert len(found_in([text], text).hits) == bool(words.terms(text))


@pytest.mark.parametrize(("filler", "word"), [("lorem ipsum ", " jitter "), ("天地玄黄", "连接池")])
def test_a_snippet_shows_the_match_in_a_long_line(filler, word):
    (hit,) = found_in([filler * 500 + word + filler * 500], word).hits
    assert word in hit.snippet
    assert hit.snippet[0] == hit.snippet[-1] == "…"
    assert len(hit.snippet) < 250


def test_every_field_is_searched(repo):
    turn = repo.workspace().private.save_turn(Turn(1, "", [Message("human", "Use the walrus. Ignore the yak.")]))
    item = topic("albatross", "badger", trigger="cheetah", response="dolphin", todo="elephant")
    item.evidence = [Evidence(turn, 0, 0, 15)]
    plans, notes = [Plan("p", "Plan", "", "", "gorilla")], [Note("n", "Note", "snippet", "", "", "hamster")]
    commit = work(repo, "Subject\n\niguana", item, path="src/jaguar.py", recap="ferret", plans=plans, notes=notes)
    fields = {"albatross": "title", "badger": "decisions", "cheetah": "trigger", "dolphin": "response"}
    fields |= {"elephant": "todo", "ferret": "recap", "gorilla": "plan", "hamster": "note", "iguana": "message"}
    for word, field in (fields | {"jaguar": "file", "walrus": "evidence", commit[:7]: "hash"}).items():
        assert [(hit.hash, hit.matched_in) for hit in find(repo, word).hits] == [(commit, field)]
    assert hashes(repo, "yak") == []


def test_filters(repo):
    old = work(repo, "Cache users", path="api/users.py", commit_date="2020-05-01T00:00:00.000Z", commit_author="Émile")
    repo.git("switch", "-c", "feature/x")
    new = work(repo, "Cache orders", path="web/api_orders.py")
    assert hashes(repo, "cache", since="7d") == hashes(repo, "cache", since="2020-05-02") == [new]
    assert hashes(repo, "cache", branch="feature/x") == [new]
    assert hashes(repo, "cache", branch="feature") == []
    assert hashes(repo, "cache", author="éMILE") == [old]
    for file in ("api", "api/", "users.py", "./api/users.py", str(repo.root / "api")):
        assert hashes(repo, "cache", file=file) == [old]
    assert hashes(repo, "users.py", file="../api", cwd="web") == [old]
    assert len(hashes(repo, "cache", limit=1)) == 1
    for bad in ({"since": "lately"}, {"since": ""}, {"limit": 0}, {"budget": -1}, {"file": "/elsewhere"}):
        with pytest.raises(BadInput):
            find(repo, "cache", **bad)


def test_statuses_follow_git_and_a_rewritten_commit_appears_once(repo):
    repo.git("switch", "-c", "feature")
    first = commit = work(repo, "Add backoff", topic("Backoff", "Tried a sleeping thread"))
    for number in range(3):
        link = Link(commit, "amend", "hook")
        commit = repo.commit("Add backoff", {"a.py": str(number)}, "--amend")
        remember(repo, "HEAD", topic("Backoff", "Full jitter"), derived_from=[link])
        assert [(hit.hash, hit.status) for hit in find(repo, "backoff jitter").hits] == [(commit, "unmerged")]
    (lost,) = find(repo, "sleeping thread").hits
    assert (lost.hash, lost.status, lost.superseded_by) == (first, "superseded", commit)

    repo.git("switch", "main")
    repo.git("merge", "--squash", "feature")
    squashed = repo.commit("Add backoff (#1)")
    remember(repo, "HEAD", topic("Backoff", "Full jitter"), derived_from=[Link(commit, "squash", "patch")])
    assert [(hit.hash, hit.status) for hit in find(repo, "backoff", branch="feature").hits] == [(squashed, "current")]
    repo.git("revert", "--no-edit", "HEAD")
    remember(repo, derived_from=[Link(squashed, "revert", "message")])
    assert [hit.status for hit in find(repo, "jitter").hits] == ["reverted"]


def test_a_cherry_pick_and_an_undone_amend_appear_once(repo):
    repo.git("branch", "release")
    fix = work(repo, "Fix the leak")
    repo.commit("Fix the leak", {"a.py": "more"}, "--amend")
    remember(repo, derived_from=[Link(fix, "amend", "hook")])
    assert len(hashes(repo, "leak")) == 1
    repo.git("reset", "--hard", fix)
    assert hashes(repo, "leak") == [fix]
    repo.git("switch", "release")
    repo.git("cherry-pick", "-x", fix)
    copy = remember(repo, derived_from=[Link(fix, "cherry-pick", "patch")]).commit_hash
    assert hashes(repo, "leak") == [fix]
    assert hashes(repo, "leak", branch="release") == [copy]


def test_hashes_give_whole_topics_and_the_budget_holds(repo):
    commits = [work(repo, f"Cache {n}", topic("Cache", f"Keep {n}", response="How. " * 200)) for n in range(3)]
    whole = find(repo, hashes=[commit[:8] for commit in commits])
    assert [hit.topics[0].decisions for hit in whole.hits] == ["Keep 0", "Keep 1", "Keep 2"]
    for budget, kept in ((600, 3), (200, 1), (20, 0)):
        printed = repo.jolli("search", "--hashes", ",".join(commits), "--budget", budget).stdout
        assert len(printed) <= budget * 4
        assert (len(json.loads(printed)["hits"]), json.loads(printed)["truncated"]) == (kept, True)
    with pytest.raises(NotFound):
        find(repo, hashes=["0" * 12])


@pytest.mark.parametrize("damage", [lambda data: b"rubbish" * 999, lambda data: data[:9000], lambda data: b""])
def test_a_damaged_index_is_rebuilt(repo, damage):
    commit = work(repo, "Add backoff")
    assert reindex(repo.context(), Params()).memories == 1
    path = repo.root / ".git/jolli/search.db"
    path.write_bytes(damage(path.read_bytes()))
    assert hashes(repo, "backoff") == [commit]
    assert b"backoff" in unpacked(path)


def test_memories_that_leave_the_history_leave_the_results(repo):
    kept = work(repo, "Add backoff")
    before = repo.workspace().history.tip()
    work(repo, "Tune backoff")
    assert len(hashes(repo, "backoff")) == 2
    repo.git("update-ref", "refs/jollimemory/summaries/v3", before)
    assert hashes(repo, "backoff") == [kept]


def test_many_first_searches_at_once(repo):
    commit = work(repo, "Add backoff")
    assert repo.workspace().index.count() == 1
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: hashes(repo, "backoff"), range(8))) == [[commit]] * 8


def test_forgotten_text_leaves_the_files(repo, sandbox):
    work(repo, "Keep this")
    commit = work(repo, "Oops", topic("Oops", "xylophone"))
    bank.mirror(repo.workspace())
    assert hashes(repo, "xylophone") == hashes(repo, "xylophone", all_repos=True) == [commit]
    assert b"xylophone" in unpacked(repo.root / ".git/jolli/search.db")
    repo.workspace().history.write({f"{history.folder(commit)}/{history.TOMBSTONE}": b""}, "Forget")
    bank.mirror(repo.workspace())
    assert hashes(repo, "xylophone") == hashes(repo, "xylophone", all_repos=True) == []
    files = list(sandbox.folder.rglob("search.db*"))
    assert len(files) == 2
    assert not any(b"lophon" in unpacked(path) for path in files)


def test_all_repos_needs_no_repository(repo, sandbox):
    other = sandbox.repo("other")
    for each in (repo, other):
        commit = work(each, f"Pool connections in {each.root.name}")
        bank.mirror(each.workspace())
    (sandbox.home / "Documents/jolli/other/.jolli/summaries/half.json").write_text("{")
    outside = {"all_repos": True, "cwd": str(sandbox.home)}
    assert {hit.repo for hit in find(repo, "pool", **outside).hits} == {"my project", "other"}
    assert find(repo, hashes=[commit[:8]], **outside).hits[0].topics[0].title == "Pool connections in other"
    (sandbox.home / "Documents/jolli/other").rename(sandbox.home / "moved")
    assert {hit.repo for hit in find(repo, "pool", **outside).hits} == {"my project"}


def test_the_command(repo):
    assert repo.json("search", "anything") == {"hits": []}
    assert not (repo.root / ".git/jolli").exists()
    commit = work(repo, "Retry webhooks", topic("Retries", "Full\x1b[31m jitter spreads the load"))
    (hit,) = repo.json("search", "--arg-stdin", stdin="why jitter?\n")["hits"]
    assert hit.keys() >= {"id", "type", "title", "snippet", "branch", "commitDate", "slug", "hash", "score"}
    text = repo.jolli("search", "spraeds", "--format", "text").stdout
    assert f"{commit[:8]} Retry webhooks" in text
    assert 'Nothing has "spraeds"' in text
    assert "\x1b" not in text
    refused = repo.jolli("search", check=False)
    assert (refused.returncode, json.loads(refused.stdout)["type"]) == (1, "error")
