"""Every other method, on a long history with many branches, some of them unmerged."""

import contextlib
import os
import shutil
import urllib.request
from functools import partial
from urllib.parse import parse_qsl, urlsplit

from stores import LIVE_BRANCHES, WORDS
from timing import figure, markdown, median, timed

from jolli_server.git.refs import FETCHED
from support.github import HOST, FakeGitHub
from support.space import FakeSpace

MEMORIES, COMMITS = 10_000, 50_000


def print_table(program):
    program.prepare(MEMORIES, COMMITS, open_every=5)
    table = [[f"{COMMITS:,} commits, {LIVE_BRANCHES} branches, {MEMORIES:,} memories", "First, ms", "Then, ms"]]
    untimed = set()

    def add(client, name, params, check, *, once=False, label=None):
        """`check` is a test of the result, or the name of a field that must not be empty."""
        call = partial(client.call, f"jolli/{name}", **params)
        test = check if callable(check) else lambda result: result.get(check)
        first = timed(call)
        assert test(first.result), (name, str(first.result)[:2000])
        label = label or ", ".join(f"`{word}`" for word in [name, *params])
        table.append([label, figure(first.wall), "" if once else figure(median(call, test, 11, 1))])
        untimed.discard(f"jolli/{name}")
        return first.result

    with program.editor() as client:
        untimed.update(client.greeting["capabilities"]["experimental"]["methods"])
        reads(program, partial(add, client))
        through_cli = list(commands(program))
        writes(program, partial(add, client))
        with FakeSpace() as server:
            space(server, partial(add, client))
    with FakeGitHub() as github, remotes(program, github) as places, program.editor() as client:
        sharing(program, partial(add, client), *places)
        add(client, "disable", {}, "wasEnabled", once=True)
    markdown(table)
    markdown([["The same, through the CLI", "Wall ms"], *through_cli])
    print(f"\nNot timed: {', '.join(sorted(untimed))}." if untimed else "\nEvery method was timed.")


def commands(program):
    """Those that may ask a question start in a process of their own, and the rest are handed to the server."""
    for command, expected in {
        "--help": "Usage",
        "view --commit 1": "Called",
        "recall --catalog": program.store.branch,
        f"why {program.store.file}": "###",
        "pending": "",
        "queue-status": "",
        "pr-description": "jollimemory",
        "configure": "maxTokens",
        "note list": "",
        "backfill --last 50 --dry-run": "has a memory",
        "clean --dry-run": "",
        "doctor": "intact",
    }.items():
        wall = median(partial(program.run, *command.split()), lambda text, e=expected: text and e in text, 7, 1)
        yield [f"`jolli {command}`", figure(wall)]


def reads(program, add):
    store, repo = program.store, program.repo
    merged = repo.git("for-each-ref", "--merged=main", "--count=1", "--sort=-committerdate", "refs/heads/feature")
    merged = merged.partition("refs/heads/")[2]
    add("summaries", {"skip": 9_000}, "memories")
    add("summaries", {"currentBranch": True}, "commits")
    add("summaries", {"range": "main"}, lambda found: found["total"] > COMMITS // 2)
    add("memory", {"commit": store.commit[:10]}, lambda found: store.word in found["markdown"])
    add("memoryPage", {}, "topics")
    add("fileDiff", {"commit": "HEAD", "file": store.file}, "after")
    add("recall", {"branch": merged}, lambda found: found["state"] == "merged", label="`recall`, a merged branch")
    add("recall", {"branch": "main"}, "truncated", label="`recall`, the trunk")
    add("recall", {"branch": merged[8:]}, lambda found: found["branch"] == merged, label="`recall`, by words")
    add("recall", {"branch": "nothing like it"}, "branches", label="`recall`, words that fit nothing")
    add("recallText", {"full": True}, "markdown")
    add("branches", {}, lambda found: len(found["branches"]) > 20)
    add("briefing", {}, "markdown")
    add("why", {"file": store.file}, "reasons")
    add("search", {"query": f"{WORDS[25]} {WORDS[30]}"}, "hits", label="`search`, two words that most memories have")
    add("search", {"query": f"q{WORDS[400]}"}, "corrections", label="`search`, a misspelt word")
    add("search", {"query": WORDS[25], "file": "src/part3"}, "hits")
    add("search", {"hashes": [store.commit]}, "hits")
    add("search", {"query": store.word, "allRepos": True}, lambda found: found["hits"][0]["hash"] == store.commit)
    add("bank", {}, "items")
    add("bankItem", {"repo": "project", "id": f"commit:{store.commit}"}, lambda found: store.word in found["markdown"])
    page = add("wiki", {}, "pages")["pages"][0]
    add("wikiPage", {"slug": page["slug"]}, "markdown")
    add("timeline", {"slug": page["title"]}, "timeline")
    add("prDescription", {}, "body")
    add("backfill", {"all": True, "dryRun": True}, "message")
    add("status", {}, "enabled")
    add("agentStatus", {}, "enabled")
    add("queueStatus", {}, "drained")
    add("pushState", {"commit": "HEAD"}, "action")
    add("authStatus", {}, "message")
    add("configure", {}, "settings")
    add("providers", {}, "choices")
    add("telemetry", {}, "message")
    add("clean", {}, lambda found: "leftovers" in found)
    add("uninstall", {"preview": True}, "repositories")
    add("doctor", {}, "healthy")


def writes(program, add):
    """On a branch of their own, which is deleted so that a kept store can be used again."""
    repo = program.repo
    repo.git("switch", "-qC", "scratch", "main")
    for _ in range(2):
        program.stored(program.commit(program.edit()))
    program.edit()
    program.settle()
    add("changes", {}, "files")
    session = add("pending", {}, "conversations")["conversations"][0]["id"]
    add("leaveOut", {"ids": [session]}, "headline", once=True)
    add("pullIn", {"ids": [session]}, "conversations", once=True)
    note = add("addNote", {"text": "Keep it small."}, "id", once=True)["id"]
    add("pin", {"ids": [note]}, "notes", once=True)
    add("notes", {}, "notes")
    add("removeNote", {"id": note}, "id", once=True)
    add("commitMessage", {}, "message")
    for name, params, check in [
        ("commit", {"message": "Add another module"}, "done"),
        ("regenerate", {"commit": "HEAD"}, "topics"),
        ("edit", {"commit": "HEAD", "recap": "Corrected."}, "changed"),
        ("squash", {"count": 3, "yes": True}, "done"),
        ("forget", {"commit": "HEAD", "yes": True}, "done"),
        ("reindex", {}, "memories"),
        ("compile", {}, "pages"),
        ("healFolder", {}, "folder"),
        ("export", {}, "folder"),
        ("import", {}, "message"),
        ("enable", {}, "already"),
    ]:
        add(name, params, check, once=True)
        program.settle()
    repo.git("switch", "-q", program.store.branch)
    add("recall", {}, "commits", label="`recall`, straight after `git switch`")
    repo.git("branch", "-qD", "scratch")


def space(server, add):
    begun = add("signIn", {"url": server.url}, "url", once=True)
    asked = dict(parse_qsl(urlsplit(begun["url"]).query))
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    browser.open(f"{asked['cli_callback']}?state={asked['state']}&code=good").close()
    add("awaitSignIn", {"id": begun["id"]}, "signedIn", once=True)
    add("saveKey", {"key": server.key}, "signedIn")
    slug = add("spaces", {}, "spaces")["spaces"][0]["slug"]
    add("bind", {"space": slug}, lambda found: found["type"] == "bound", once=True)
    add("push", {}, lambda found: len(found["memories"]) == len(server.documents) > 1, label="`push`, a whole branch")
    add("signOut", {}, lambda found: not found["signedIn"], once=True)


def sharing(program, add, host, devices):
    def is_synced(found):
        return found["state"] == "synced"

    add("sync", {"yes": True}, is_synced, label="`sync`: publish everything, then find nothing new")
    add("syncMemoryBank", {"remote": devices, "yes": True}, is_synced, label="`syncMemoryBank`: likewise")
    if shutil.which("gh"):
        program.repo.git("remote", "set-url", "origin", f"http://{HOST}/acme/shop.git")
        program.repo.git("remote", "set-url", "--push", "origin", host)
        add("createPR", {}, lambda found: found["action"] == "create", label="`createPR`, a preview")
        add("createPR", {"yes": True}, "url", once=True)


@contextlib.contextmanager
def remotes(program, github):
    """A git host that has our branches, and an empty one. They go afterwards, so that a kept store can be reused."""
    sandbox, repo = program.sandbox, program.repo
    folder = sandbox.folder / "remotes"
    places = [str(folder / name) for name in ("host.git", "devices.git")]
    repo.git("clone", "-q", "--bare", "--shared", ".", places[0])
    repo.git("init", "-q", "--bare", places[1])
    if gh := shutil.which("gh"):
        (folder / "gh").symlink_to(gh)
    sandbox.env |= github.env | {"PATH": f"{folder}{os.pathsep}{sandbox.env['PATH']}"}
    repo.git("remote", "add", "-f", "origin", places[0])
    try:
        yield places
    finally:
        sandbox.kill()
        repo.git("remote", "remove", "origin")
        repo.git("update-ref", "-d", FETCHED)
        (repo.root / ".git/jolli/sync.json").unlink(missing_ok=True)
        for path in (folder, sandbox.home / ".jolli/jollimemory/bank-sync"):
            shutil.rmtree(path, ignore_errors=True)
