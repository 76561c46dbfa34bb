import json
import re

import pytest
from playwright.sync_api import expect

from support import story
from support.chat import Chat
from support.github import HOST
from support.memories import remember, topic
from support.sandbox import JOLLI, eventually
from support.space import FakeSpace, come_back

from .workbench import BRIEFLY

WORKING, BRANCH, BANK, STATUS = "Working Memory", "Branch", "Memory Bank", "Status"
MARKUP = (
    '<img src=x onerror="document.title=1"> <script>document.title=1</script> <a href="command:jolli.disable">a</a> '
    "[b](command:jolli.disable) ![c](http://127.0.0.1:9/c.png) <command:jolli.disable> ![d][e]\n\n"
    "[e]: http://127.0.0.1:9/e.png"
)


def test_a_workspace_cannot_choose_the_server(code, repo):
    trap = repo.sandbox.folder / "trap"
    trap.write_text(f"#!/bin/sh\ntouch {trap}.sprung\n")
    trap.chmod(0o755)
    repo.write({".vscode/settings.json": json.dumps({"jolli.serverPath": str(trap)}), ".git/info/exclude": ".vscode\n"})
    code.open(folder=repo.root)
    distrust = code.page.get_by_role("button", name="No, I don't trust")
    expect(distrust).to_be_visible()
    code.click(distrust, distrust.is_hidden)
    code.command("Manage Workspace Trust", code.button("Trust"))
    expect(code.icon).to_have_count(0)
    code.click(code.button("Trust"), code.icon)
    close = code.page.locator(".monaco-modal-editor-block .codicon-close, .tab .codicon-close").first
    code.click(close, close.is_hidden)
    code.click(code.icon, code.view(WORKING))
    expect(code.button("Install the Server")).to_be_visible()
    assert not trap.with_suffix(".sprung").exists()


def test_the_setting_finds_the_server_and_enable_asks_for_a_provider(code, repo):
    refusal = code.view(BRANCH).filter(has_text="not the full path")
    code.repeat(lambda: code.configure({"jolli.serverPath": "bin/jolli"}), refusal)
    expect(code.button("Restart the Server")).to_be_visible()
    code.repeat(lambda: code.configure({"jolli.serverPath": JOLLI}), code.button("Enable Jolli"))
    code.shoot("welcome")
    code.click(code.button("Enable Jolli"), code.choice("An Anthropic API key"))
    code.click(code.choice("An Anthropic API key"), code.question("Anthropic API key"))
    code.answer("Anthropic API key", "sk-ant-made-up-for-the-walk-through")
    expect(code.button("Add a Note")).to_be_visible()
    eventually(lambda: repo.json("status", "--json")["provider"])


def test_commits_from_elsewhere_appear_by_themselves(code, repo):
    repo.commit("Add the webhook sender", {"webhooks/send.py": "import urllib.request\n"})
    repo.commit("Read endpoints from settings", {"webhooks/endpoints.py": "ENDPOINTS = {}\n"})
    expect(code.row(BRANCH, "Read endpoints")).to_contain_text("1 topic")


def test_working_memory_follows_the_work_and_takes_choices(code, repo):
    def state():
        return repo.json("pending", "--json")["conversations"][0]["state"]

    chat = Chat(repo).turn(story.REQUEST, {"webhooks/retry.py": story.RETRY})
    chat.turn(story.REASON, {"webhooks/limits.py": "GATEWAY_TIMEOUT_SECONDS = 10\n"})
    repo.write({"scratch.txt": "Not for the commit\n"})
    expect(code.row(WORKING, "scratch.txt")).to_be_visible()
    conversation, note = code.row(WORKING, "Webhooks are lost"), code.row(WORKING, "Support counted")
    code.repeat(lambda: code.tick(conversation, False), lambda: state() == "left-out")
    code.repeat(lambda: code.tick(conversation, True), lambda: state() == "included")
    code.press(WORKING, "Add a Note", code.question("A note"))
    code.answer("A note", "Support counted 41 lost events in March")
    code.press(note, "Pin to Every Commit", note.filter(has_text="pinned"))


def test_ai_commit_takes_the_checked_files_and_outlives_a_refusal(code, repo):
    def propose():
        code.tick(code.row(WORKING, "scratch.txt"), False)
        code.press(WORKING, "AI Commit", code.heading("Commit"))

    repo.write({".git/hooks/commit-msg": "#!/bin/sh\necho 'Name a ticket.'; grep -q SHOP \"$1\"\n"})
    (repo.root / ".git/hooks/commit-msg").chmod(0o755)
    code.repeat(propose, lambda: code.tab.get_by_role("listitem").count() == 2)
    message = code.tab.get_by_label("Message")
    expect(message).to_have_value(story.SUBJECT)
    code.shoot("commit")
    code.click(code.tab.get_by_role("button", name="Commit"), code.notice("Name a ticket."))
    message.fill(f"{story.SUBJECT}\n\nFor SHOP-12.")
    code.repeat(lambda: message.press("Control+Enter"), code.row(BRANCH, story.SUBJECT))
    expect(code.row(BRANCH, story.SUBJECT)).to_contain_text("1 topic")
    assert repo.git("status", "--short") == "?? scratch.txt"
    (repo.root / ".git/hooks/commit-msg").unlink()


def test_reading_a_memory(code, repo):
    (repo.root / "scratch.txt").unlink()
    repo.commit("Log each failed delivery", {"webhooks/log.py": "import logging\n"})
    expect(code.row(BRANCH, "Log each failed")).to_contain_text("1 topic")
    Chat(repo).turn("Sign each payload, so customers can check it", {"webhooks/sign.py": "import hashlib, hmac\n"})
    code.read(story.SUBJECT)
    expect(code.tab.locator(".recap")).to_have_text(story.RECAP)
    expect(code.tab.locator(".decisions .said")).to_contain_text(story.REASON)
    expect(code.tab.locator(".response .body")).to_be_hidden()
    code.unfold(code.row(BANK, "webhook-retries"))
    expect(code.row(BANK, "Log each failed")).to_be_visible()
    expect(code.row(WORKING, "sign.py")).to_be_visible()
    code.hush()
    code.tab.locator("h1").click()
    for theme in ("Light", "Dark"):
        code.theme(theme)
        code.shoot(f"memory-{theme.lower()}")
    code.click(code.tab.get_by_text("Claude Code"), code.tab.locator("section .said", has_text=story.REQUEST))
    diff = code.page.locator(".monaco-diff-editor", has_text="LONGEST_PAUSE")
    code.click(code.tab.get_by_role("button", name="webhooks/retry.py"), diff)
    code.tidy()


def test_editing_regenerating_and_exporting(code, repo, model):
    code.read(story.SUBJECT)
    code.submit(f"Edit {story.TITLE}", code.tab.get_by_label("Follow-ups"))
    code.tab.get_by_label("Follow-ups").fill("Alert the marmot channel.")
    code.tab.get_by_role("checkbox", name=story.REASON).check()
    code.shoot("editing")
    code.submit("Save", code.tab.locator(".todo", has_text="marmot"))
    assert repo.memory("HEAD~1")["topics"][0]["todo"] == "Alert the marmot channel."
    recap = code.tab.get_by_role("textbox", name="Recap")
    code.submit("Edit the recap", recap)
    recap.fill("Six tries.")
    repo.jolli("edit", "HEAD~1", "--recap", f"{story.RECAP} Really.")
    code.submit("Save", code.notice("has changed since you opened it"))
    code.submit("Cancel", recap.is_hidden)
    asked = len(model.requests)
    code.submit("Regenerate", lambda: len(model.requests) > asked)
    code.submit("Export", code.toast("Exported 1 memory"))
    assert story.REASON in next(repo.sandbox.home.glob("Documents/jollimemory/shop/*.md")).read_text()
    code.tidy()


def test_adding_a_topic_to_a_memory_that_has_none(code, repo):
    code.read("Read endpoints")
    code.click(code.tab.locator("article .tool"), code.tab.get_by_label("Title"))
    code.submit("Remove Topic", lambda: not code.tab.locator("article").count())
    code.submit("Add a topic", code.tab.get_by_label("Title"))
    code.tab.get_by_label("Decisions").fill("Settings, as operators have no database access.")
    code.tab.get_by_label("Title").fill("Endpoints are configured")
    code.submit("Save", code.tab.locator("h2", has_text="Endpoints are configured"))
    assert "operators" in repo.memory("HEAD~2")["topics"][0]["decisions"]
    code.tidy()


def test_search_as_you_type_and_the_timeline(code):
    code.press(BANK, "Search the Memory Bank", code.question("Search the Memory Bank"))
    code.answer("Search the Memory Bank", "marmo", enter=False)
    hit = code.page.locator(".quick-input-list .monaco-list-row:has(.codicon-git-commit)", has_text="marmot")
    code.click(hit, code.heading(story.SUBJECT))
    code.press(BANK, "Build the Wiki", code.row(BANK, "Wiki"))
    code.unfold(code.row(BANK, "Wiki"))
    code.click(code.view(BANK).locator(".codicon-file-text").first, code.tab.locator("main > .markdown h1"))
    code.shoot("wiki")
    code.press(BANK, "View as Timeline", code.row(BANK, "shop · webhook-retries"))
    code.tidy()


def test_hover_lens_and_why(code, repo):
    def follow():
        code.hover("ATTEMPTS", "The gateway hangs up at 10").get_by_text("Open the memory").click(timeout=BRIEFLY)

    code.edit(repo.root / "webhooks/retry.py")
    code.hover("ATTEMPTS", "The gateway hangs up at 10")
    code.shoot("hover")
    expect(code.page.locator(".codelens-decoration")).to_have_count(0)
    code.repeat(follow, code.heading(story.SUBJECT))
    code.tidy()
    code.edit(repo.root / "webhooks/retry.py")
    lens = code.page.locator(".codelens-decoration a", has_text=story.TITLE)
    code.repeat(lambda: code.configure({"jolli.codeLens": True}), lens)
    code.click(lens, code.heading(story.SUBJECT))
    code.tidy()


def test_markup_in_a_memory_stays_words(code, repo):
    def ask_why():
        code.line("logging").click(timeout=BRIEFLY)
        code.page.keyboard.press("Control+k")
        code.page.keyboard.press("y")

    fetched = []
    code.page.on("request", lambda request: ":9/" in request.url and fetched.append(request.url))
    repo.wait()
    remember(repo, "HEAD", topic("[t](command:jolli.disable)", MARKUP), recap=MARKUP, author="person")
    code.edit(repo.root / "webhooks/log.py")
    expect(code.hover("logging", "onerror").locator("img, script, a[data-href*='disable']")).to_have_count(0)
    code.repeat(ask_why, code.tab.locator(".recap", has_text="<script>document.title=1</script>"))
    expect(code.tab.locator("main").locator("a, img, script")).to_have_count(0)
    assert not fetched
    code.tidy()


def test_recall_copies(code):
    code.press(BRANCH, "Recall", code.toast("Copied"))
    assert "The gateway hangs up at 10" in code.page.evaluate("navigator.clipboard.readText()")


def test_squashing_a_range_and_pushing(code, repo):
    repo.commit("Sign payloads")
    repo.git("push", "-q", "origin", "HEAD")
    expect(code.row(BRANCH, "Sign payloads")).to_contain_text("1 topic")
    code.read("Sign payloads")
    selected = code.view(BRANCH).get_by_role("treeitem", selected=True)
    code.click(code.row(BRANCH, "Log each failed"), lambda: selected.count() == 2, modifiers=["Shift"])
    code.press(BRANCH, "Squash", code.heading("Squash"))
    code.tab.get_by_label("Message").fill("Log and sign deliveries")
    code.shoot("squash")
    code.submit("Squash and Push", code.button("Squash and Push"))
    code.click(code.button("Squash and Push"), code.toast("and pushed to origin/webhook-retries"))
    expect(code.row(BRANCH, "Log and sign")).to_contain_text("topic")
    assert repo.git("log", "--format=%s", "-2").splitlines() == ["Log and sign deliveries", story.SUBJECT]
    assert repo.git("rev-parse", "HEAD") in repo.git("ls-remote", "origin")
    code.read("Log and sign")
    code.click(code.tab.locator("button.row", has_text="Sign payloads"), code.notice("was rewritten"))
    expect(code.tab.get_by_role("button", name="Edit")).to_have_count(0)
    code.click(code.tab.locator("button.row", has_text="Log and sign"), code.heading("Log and sign"))
    code.tidy()


def test_sync_asks_before_it_publishes(code, repo):
    code.press(BRANCH, "Sync Now", code.button("Publish"))
    assert "jollimemory" not in repo.git("ls-remote", "origin")
    code.click(code.button("Publish"), lambda: "jollimemory/team" in repo.git("ls-remote", "origin"))
    expect(code.toast("Syncing")).to_have_count(0)


def test_a_pull_request_is_previewed_created_and_updated(code, repo, github):
    repo.git("remote", "set-url", "origin", f"http://{HOST}/acme/shop.git")
    repo.git("remote", "set-url", "--push", "origin", repo.sandbox.folder / "origin.git")
    code.press(BRANCH, "Pull Request", code.heading("Pull request"))
    expect(code.tab.locator("section .markdown")).to_contain_text("The gateway hangs up at 10")
    code.tab.get_by_label("Title").fill("Reliable webhooks")
    code.shoot("pull-request")
    assert not github.pulls
    code.submit("Create as Draft", code.toast("/pull/1"))
    assert github.mutations[0]["draft"]
    code.tidy()
    code.press(BRANCH, "Pull Request", code.heading("Pull request"))
    code.tab.get_by_label("Description").fill("Shorter.")
    code.submit("Update", code.toast("/pull/1"))
    assert "Shorter." in github.pulls[0]["body"]
    assert github.pulls[0]["title"] == "Reliable webhooks"
    code.tidy()


def test_sharing_to_a_space(code):
    with FakeSpace() as space:
        code.read(story.SUBJECT)
        code.submit(re.compile("^Sign in"), code.question("address"))
        with code.page.context.expect_page() as opened:
            code.answer("address", space.url)
        come_back(
            eventually(lambda: next((path for _, path, *_ in space.requests if "/login" in path), "")), code="good"
        )
        opened.value.close()
        expect(code.tab.get_by_role("button", name="Share")).to_be_enabled()
        code.command("Jolli: Sign Out", code.tab.get_by_role("button", name="Sign in"))
        code.command("Jolli: Sign In with a Key", code.question("A key"))
        code.answer("A key", space.key)
        code.submit(re.compile("^Share"), code.choice("Platform Team"))
        code.click(code.choice("Platform Team"), code.tab.get_by_role("button", name="Update"))
        assert [one["title"] for one in space.documents.values() if story.SUBJECT in one["title"]]
        code.command("Jolli: Sign Out", code.tab.get_by_role("button", name="Sign in"))


def test_forgetting(code):
    code.read("Log and sign")
    forget = code.page.get_by_role("dialog").get_by_role("button", name="Forget")
    code.submit("Forget", forget)
    code.click(forget, code.row(BRANCH, "Log and sign").filter(has_text="no memory"))
    expect(code.toast("Forgetting")).to_have_count(0)


def test_settings_hide_secrets_and_refuse_bad_values(code, repo):
    code.command("Jolli: Settings", code.heading("Settings"))
    tokens = code.tab.get_by_label("maxTokens", exact=True)
    tokens.fill("many")
    code.repeat(lambda: tokens.press("Enter"), code.notice("maxTokens"))
    code.shoot("settings")
    tokens.fill("4096")
    code.repeat(lambda: tokens.press("Enter"), code.tab.get_by_role("button", name="Reset maxTokens"))
    assert repo.workspace().settings.max_tokens == 4096
    assert "made-up-for-the" not in code.tab.locator("main").inner_html()
    code.tidy()


def test_long_work_can_be_cancelled(code, repo, model):
    repo.write({"late.py": "LATE = 1\n"})
    model.gate.clear()
    progress = code.toast("Writing a commit message")
    code.command("Jolli: AI Commit", progress)
    code.click(progress.get_by_role("button", name="Cancel"), progress.is_hidden)
    code.command("Jolli: Recall Another Branch", code.choice("webhook-retries"))  # So the server has heard.
    model.gate.set()
    code.click(code.choice("webhook-retries"), code.toast("Copied"))
    expect(code.page.get_by_role("tab", name="Commit")).to_have_count(0)


def test_amending_what_is_staged_leaves_the_rest(code, repo):
    repo.commit("Be late", {"late.py": "LATE = 1\n"})
    repo.write({"late.py": "LATE = 2\n"})
    repo.git("add", "late.py")
    repo.write({"late.py": "LATE = 3\n"})
    code.edit(repo.root / "README.md")
    code.repeat(lambda: code.page.keyboard.type("x"), code.page.locator(".tab.dirty"))
    code.command("Jolli: Amend", code.notice("Not saved: README.md"))
    code.tab.get_by_label("Message").fill("Be later")
    amend = code.page.get_by_role("dialog").get_by_role("button", name="Amend")
    code.submit("Amend", amend)
    code.click(amend, code.toast("Amended as"))
    expect(code.row(BRANCH, "Be later")).to_contain_text("topic")
    assert repo.git("show", "HEAD:late.py") == "LATE = 2"
    code.edit(repo.root / "README.md")
    code.command("File: Revert File", code.page.locator(".tab.dirty").is_hidden)


def test_a_selection_becomes_a_note_until_it_is_removed(code, repo):
    code.edit(repo.root / "late.py")
    code.click(code.line("LATE"), code.page.locator(".selected-text"), click_count=2, position={"x": 5, "y": 5})
    note = code.view(WORKING).get_by_role("treeitem").filter(has=code.page.locator(".codicon-note"))
    code.command("Jolli: Add Selection or File as a Note", note)
    code.press(note, "Remove", lambda: len(repo.json("pending", "--json")["notes"]) == 1)
    expect(note).to_have_count(0)
    code.tidy()


def test_the_bank_syncs_across_devices_and_settles_a_conflict(code, sandbox, conflict):
    sandbox.run("git", "init", "-q", "--bare", "bank.git")
    code.command("Jolli: Sync the Memory Bank", code.question("private git repository"))
    code.answer("private git repository", str(sandbox.folder / "bank.git"))
    code.click(code.button("Upload"), code.toast("Synced with"))
    mine = conflict()
    code.hush()
    code.command("Jolli: Sync the Memory Bank", code.toast("ideas.md"))
    expect(code.page.locator(".monaco-diff-editor")).to_contain_text("laptop")
    code.shoot("conflict")
    code.click(code.button("Take Theirs"), code.toast("Synced with"))
    assert mine.read_text() == "From the laptop\n"
    code.tidy()


def test_a_long_list_grows_by_a_page(code, long_branch):
    def go_to_end():
        code.view(BRANCH).get_by_role("tree").press("End")

    expect(code.view(BRANCH)).to_contain_text("Step ")
    code.repeat(go_to_end, code.row(BRANCH, "Show more"))
    code.click(code.row(BRANCH, "Show more"), code.row(BRANCH, "Step 000"))


def test_status_names_a_problem_and_repairs_it(code, repo):
    (repo.root / ".git/hooks/post-commit").unlink()
    problem = code.page.locator(".statusbar-item", has_text="Jolli: Capture")
    code.command("Jolli: Refresh", problem)
    code.click(problem, code.row(STATUS, "doctor --fix"))
    code.shoot("status")
    code.press(STATUS, "Check and Repair", code.toast("Repaired"))
    expect(code.row(STATUS, "doctor --fix")).to_have_count(0)
    code.click(code.view(STATUS).locator(".pane-header .title"), code.view(STATUS).get_by_role("tree").is_hidden)


def test_it_recovers_when_the_server_dies(code, repo, crash):
    crash()
    repo.commit("After the crash")
    expect(code.row(BRANCH, "After the crash")).to_contain_text("1 topic")


def test_the_sidebar_follows_the_editor_between_roots(code, repo):
    other = repo.sandbox.repo("my café")
    other.commit("Add the menu", {"menu.py": "MENU = []\n"})
    both = repo.sandbox.folder / "both.code-workspace"
    both.write_text(json.dumps({"folders": [{"path": str(one.root)} for one in (repo, other)]}))
    trust = code.page.get_by_role("button", name="Yes, I trust")

    def open_both():
        """Now and then VS Code tells no extension, not even its own for git, of a new workspace's folders."""
        code.open(workspace=both)
        code.repeat(lambda: trust.click(timeout=10_000), code.icon)
        code.repeat(lambda: code.view(BRANCH).is_visible() or code.icon.click(timeout=10_000), code.view(BRANCH))

    code.repeat(open_both, code.row(BRANCH, "After the crash"))
    code.edit(other.root / "menu.py")
    menu = code.row(BRANCH, "Add the menu")
    expect(menu).to_contain_text("no memory")
    code.click(code.button("Enable Jolli"), code.button("Add a Note"))
    code.press(menu, "Write Its Memory", code.button("Write Memories"))
    code.click(code.button("Write Memories"), menu.filter(has_text="1 topic"))


def test_another_repositorys_memory_is_read_only(code):
    code.command("Jolli: Search the Memory Bank", code.question("Search the Memory Bank"))
    code.answer("Search the Memory Bank", "jitter", enter=False)
    hit = code.page.locator(".quick-input-list .codicon-git-commit").first
    code.click(hit, code.notice("To change it, open shop"))
    code.command("Jolli: Disable", code.button("Enable Jolli"))


@pytest.mark.timeout(900)
def test_installing_the_server(code):
    code.repeat(lambda: code.configure({"jolli.serverPath": ""}), code.button("Install the Server"))
    code.click(code.button("Install the Server"), code.toast("Installing"))
    expect(code.button("Enable Jolli")).to_be_visible(timeout=600_000)
    assert list(code.data.glob("**/globalStorage/*/server/bin/jolli"))
