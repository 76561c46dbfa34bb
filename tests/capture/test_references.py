import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import stores
from jolli_server.agents import tools
from jolli_server.agents.base import Entry
from jolli_server.capture import references
from jolli_server.capture.reference_sources import SOURCES

TOKEN = "ghp_" + "a1B2" * 9
PAGE = "0123456789ABCDEF0123456789abcdef"
LINEAR = {"id": "ABC-12", "title": "Title", "url": "https://linear.app/a/issue/ABC-12", "description": "Body"}
DOCUMENT = {"type": "doc", "content": [{"content": [{"type": "text", "text": "Bo"}, {"type": "text", "text": "dy"}]}]}
THREAD = {"messages": "Message TS: 1700000000.123456\nTitle\n=== THREAD REPLIES (2 total) ===\nBody"}
ASKED = {"channel_id": "C01", "message_ts": "1700000000.123456"}
ISSUE = "https://github.com/acme/shop/issues/7"
DELTA = json.dumps({"deltaFormat": [{"insert": "Bo"}, {"insert": "dy"}]})

# The tool, its arguments, its result, and the key and fields to expect.
CASES = [
    ("get_issue", {}, LINEAR | {"priority": {"name": "High"}, "labels": ["a", "b"]}, "linear:ABC-12", ["High", "a, b"]),
    ("linear.get_issue", {}, {"content": [{"type": "text", "text": json.dumps(LINEAR)}]}, "linear:ABC-12", []),
    ("getJiraIssue", {}, {"issues": {"nodes": [{"key": "OPS-1", "webUrl": "https://a.atlassian.net/browse/OPS-1",
     "fields": {"summary": "Title", "description": DOCUMENT, "status": {"name": "Done"}}}]}}, "jira:OPS-1", ["Done"]),
    ("atlassian_rovo.fetch", {}, {"type": "jira-issue", "id": "ari:cloud:jira:1:issue/OPS-1", "title": "Title",
     "text": "Body", "url": "https://a.atlassian.net/browse/OPS-1", "metadata": {"status": "Done"}},
     "jira:OPS-1", ["Done"]),
    ("_getjiraissue", {}, {"key": "OPS-1", "self": "https://a.atlassian.net/rest/api/3/issue/1",
     "versionedRepresentations": {"summary": {"2": "Old", "10": "Title"}, "description": {"1": "Body"}}},
     "jira:OPS-1", []),
    ("getConfluencePage", {}, {"content": {"nodes": [{"id": "5", "title": "Title", "body": DOCUMENT,
     "webUrl": "https://a.atlassian.net/wiki/x", "space": {"name": "Eng"}}]}}, "confluence:5", ["Eng"]),
    ("issue_read", {}, {"title": "Title", "html_url": ISSUE, "url": "https://api.github.com/x", "body": "B&#111;dy",
     "state": "OPEN", "assignees": [{"login": "dev"}]}, "github:acme/shop#7", ["open", "dev"]),
    ("github_fetch_issue", {}, {"issue": {"title": "Title", "url": ISSUE, "body": "Body"}}, "github:acme/shop#7", []),
    ("notion-fetch", {}, {"title": "Title", "url": f"https://www.notion.so/T-{PAGE}?pvs=4",
     "metadata": {"type": "page"}, "text": "x<content>Body</content>"}, f"notion:{PAGE.lower()}", []),
    ("asana_get_task", {}, {"data": {"gid": "9", "name": "Title", "notes": "Body", "assignee": {"name": "Dev"},
     "permalink_url": "https://app.asana.com/0/1/9"}}, "asana:9", ["Dev"]),
    ("get_board_items_page", {"itemIds": [3]}, {"board": {"name": "Q1"}, "items": [{"id": 3, "name": "Title",
     "url": "https://a.monday.com/p/3", "item_description": {"blocks": [{"content": DELTA}]}}]}, "monday:3", ["Q1"]),
    ("slack_read_thread", ASKED, THREAD, "slack:C01-1700000000.123456", ["2", "C01"]),
    ("get_meeting_assets", {}, {"meeting_uuid": "a/b==", "topic": "Title", "deep_url": "https://zoom.us/x",
     "meeting_summary": {"summary_markdown": "Body"}}, "zoom-meeting:a/b==", []),
    ("hub_get_file_content", {"fileId": "f1"}, {"file_name": "Title", "file_content": "Body"}, "zoom-doc:f1", []),
    ("query-docs", {"libraryId": "/org/Title", "query": "Body"}, "Prose", "context7:/org/Title", []),
]  # fmt: skip


def called(name, arguments, result, server="whatever I like", failed=False):
    call = tools.call(name, arguments, server)
    tools.finish(call, result if isinstance(result, str) else json.dumps(result), "/", failed=failed)
    return Entry("tool", name, 0, 1e9, call=call)


def keys(repo, *entries):
    return [references.key(found.reference) for found in references.find(repo.workspace(), entries)]


def test_every_source_is_recognised_under_any_server_name(repo, sandbox):
    sandbox.configure(slack={"workspaceUrl": "https://acme.slack.com/"})
    for tool, arguments, result, key, fields in CASES:
        ((reference, body),) = references.find(repo.workspace(), [called(tool, arguments, result)])
        assert (references.key(reference), [field["value"] for field in reference.fields]) == (key, fields)
        assert reference.title.removeprefix("org/") == "Title" and reference.url.startswith("https://")
        assert body == result["messages"] if tool == "slack_read_thread" else body == "Body"
    assert {case[3].partition(":")[0] for case in CASES} == {source.name for source in SOURCES}


def test_what_is_not_a_reference(repo):
    assert not keys(
        repo,
        called("list_issues", {}, [LINEAR]),
        called("get_issue", {}, LINEAR, failed=True),
        called("Read", {}, LINEAR, server=""),
        called("bash", {"command": "cat fixture.json"}, LINEAR, server=""),
        called("get_issue", {}, LINEAR | {"url": "javascript:alert(1)"}),
        called("get_board_items_page", {}, CASES[10][2]),
        called("notion-fetch", {}, CASES[8][2] | {"metadata": {"type": "database"}}),
        called("slack_read_thread", ASKED, THREAD),
        Entry("human", "1", 0, 0, f"See {ISSUE}"),
    )


def test_a_slack_thread_takes_its_address_from_a_pasted_link(repo):
    link = "https://acme.slack.com/archives/C01/p1700000000123456"
    entries = [Entry("human", "1", 0, 0, f"Read {link}?x=1"), called("slack_read_thread", ASKED, THREAD)]
    assert references.find(repo.workspace(), entries)[0].reference.url == link


@pytest.mark.parametrize(
    ("command", "output", "key"),
    [
        (f"gh issue view {ISSUE} --json title,body", '{"title": "T"}', "acme/shop#7"),
        ("gh issue view 7 -R acme/shop --json title | jq .", 'Output: {"title": "T"}\nDone', "acme/shop#7"),
        ("gh pr view --json title,url", json.dumps({"title": "T", "url": ISSUE}), "acme/shop#7"),
        ("gh issue view '#8'", "title:\tT\nstate:\tOPEN\n--\nBody", "me/my.app#8"),
        ("cd ../other && gh issue view 8", "title:\tT\n--\nBody", None),
        ("gh issue view 8 -R git.example.com/a/b", "title:\tT\n--\nBody", None),
    ],
)
def test_gh(repo, command, output, key):
    repo.git("remote", "add", "origin", "git@github.com:me/my.app.git")
    assert keys(repo, called("Bash", {"command": command}, output, server="")) == ([f"github:{key}"] if key else [])


def test_a_long_body_is_redacted_before_it_is_cut(repo):
    issue = LINEAR | {"title": f"Leak {TOKEN}", "description": "x " * 1992 + TOKEN + " y" * 50_000}
    entries = [called("get_issue", {}, issue), called("save_issue", {}, LINEAR | {"description": ""})]
    ((reference, body),) = references.find(repo.workspace(), entries)
    assert reference.title == "Leak [REDACTED]"
    assert len(body) <= 4000 and "ghp_" not in body


@pytest.mark.parametrize(
    "name", ["claude", "codex", "gemini", "opencode", "copilot-cli", "kimi", "cline-cli", "cline-vscode"]
)
def test_recorded_sessions(repo, tmp_path, name):
    agent, expected = stores.install(name, tmp_path / "agent")
    entries = stores.entries(agent.NAME, tmp_path / "agent", expected["cwd"])
    for call in stores.calls(entries):
        if call.name == "lookup":  # these were recorded with a server that is no tracker
            assert not keys(repo, *entries)
            call.output = json.dumps(LINEAR)
    (found,) = keys(repo, *entries)
    assert found.startswith("linear:")


def test_claudes_large_results_are_read_from_their_own_folder_only(repo, tmp_path):
    project = tmp_path / "agent/.claude/projects/-srv-caf--menu"
    stores.write(project / "one/tool-results/big.txt", [{"type": "text", "text": json.dumps(LINEAR)}])
    outside = stores.write(tmp_path / "tool-results/other.txt", LINEAR | {"id": "ABC-13"})
    (project / "one/tool-results/link.txt").symlink_to(outside)
    rows = []
    for path in (project / "one/tool-results/big.txt", project / "one/tool-results/link.txt", outside):
        use = {"type": "tool_use", "id": path.name, "name": "mcp__mine__get_issue", "input": {}}
        result = {"type": "tool_result", "tool_use_id": path.name, "content": f"Output has been saved to {path}.\n"}
        rows += [{"type": kind, "cwd": stores.REPO, "message": {"content": [block]}}
                 for kind, block in (("assistant", use), ("user", result))]  # fmt: skip
    stores.write(project / "one.jsonl", *rows)
    assert keys(repo, *stores.entries("claude", tmp_path / "agent")) == ["linear:ABC-12"]


def test_results_of_any_shape_are_harmless(repo):
    ws = repo.workspace()
    junk = st.recursive(st.none() | st.integers() | st.text(max_size=3), lambda inner: st.lists(inner, max_size=2)
                        | st.dictionaries(st.sampled_from(["name", "1", "content"]), inner, max_size=2))  # fmt: skip

    @given(st.sampled_from(CASES[:-1]), st.data())
    def check(case, data):
        spoiled = case[2] | {data.draw(st.sampled_from(sorted(case[2]))): data.draw(junk)}
        for reference, _ in references.find(ws, [called(case[0], case[1], spoiled)]):
            assert reference.title and reference.url.startswith("https://")

    check()
