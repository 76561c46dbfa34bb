import json
import re

from playwright.sync_api import expect

from support import story
from support.chat import Chat
from support.github import HOST
from support.memories import remember, topic
from support.sandbox import JOLLI, eventually
from support.space import FakeSpace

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
    code.page.get_by_role("button", name="No, I don't trust").click()
    code.command("Manage Workspace Trust")
    expect(code.icon).to_have_count(0)
    code.button("Trust").click()
    code.page.locator(".monaco-modal-editor-block .codicon-close, .tab .codicon-close").first.click()
    code.icon.click()
    expect(code.button("Install the Server")).to_be_visible()
    assert not trap.with_suffix(".sprung").exists()


def test_the_setting_finds_the_server_and_enable_asks_for_a_provider(code, repo):
    code.configure({"jolli.serverPath": "bin/jolli"})
    expect(code.view(BRANCH)).to_contain_text("not the full path")
    expect(code.button("Restart the Server")).to_be_visible()
    code.configure({"jolli.serverPath": JOLLI})
    expect(code.button("Enable Jolli")).to_be_visible()
    code.shoot("welcome")
    code.button("Enable Jolli").click()
    code.pick("An Anthropic API key")
    code.answer("Anthropic API key", "sk-ant-made-up-for-the-walk-through")
    expect(code.button("Add a Note")).to_be_visible()
    eventually(lambda: repo.json("status", "--json")["provider"])


def test_commits_from_elsewhere_appear_by_themselves(code, repo):
    repo.commit("Add the webhook sender", {"webhooks/send.py": "import urllib.request\n"})
    repo.commit("Read endpoints from settings", {"webhooks/endpoints.py": "ENDPOINTS = {}\n"})
    expect(code.row(BRANCH, "Read endpoints")).to_contain_text("1 topic")


def test_working_memory_follows_the_work_and_takes_choices(code, repo):
    chat = Chat(repo).turn(story.REQUEST, {"webhooks/retry.py": story.RETRY})
    chat.turn(story.REASON, {"webhooks/limits.py": "GATEWAY_TIMEOUT_SECONDS = 10\n"})
    repo.write({"scratch.txt": "Not for the commit\n"})
    box = code.row(WORKING, "Webhooks are lost").get_by_role("checkbox")
    for state in ("left-out", "included"):
        expect(box).to_be_checked(checked=state == "left-out")
        code.page.wait_for_timeout(2000)  # VS Code drops a click that comes in the instant of a redraw.
        box.click()
        eventually(lambda state=state: repo.json("pending", "--json")["conversations"][0]["state"] == state)
    code.press(WORKING, "Add a Note")
    code.answer("A note", "Support counted 41 lost events in March")
    code.row(WORKING, "Support counted").hover()
    code.row(WORKING, "Support counted").get_by_role("button", name="Pin").click()
    expect(code.row(WORKING, "Support counted").get_by_role("button", name="Unpin")).to_be_visible()


def test_ai_commit_takes_the_checked_files_and_outlives_a_refusal(code, repo):
    code.page.wait_for_timeout(2000)
    code.row(WORKING, "scratch.txt").get_by_role("checkbox").click()
    repo.write({".git/hooks/commit-msg": "#!/bin/sh\necho 'Name a ticket.'; grep -q SHOP \"$1\"\n"})
    (repo.root / ".git/hooks/commit-msg").chmod(0o755)
    code.press(WORKING, "AI Commit")
    message = code.tab.get_by_label("Message")
    expect(message).to_have_value(story.SUBJECT)
    code.shoot("commit")
    code.tab.get_by_role("button", name="Commit").click()
    expect(code.tab.get_by_role("alert")).to_contain_text("Name a ticket.")
    message.fill(f"{story.SUBJECT}\n\nFor SHOP-12.")
    message.press("Control+Enter")
    expect(code.row(BRANCH, story.SUBJECT)).to_contain_text("1 topic")
    assert repo.git("status", "--short") == "?? scratch.txt"
    (repo.root / ".git/hooks/commit-msg").unlink()


def test_reading_a_memory(code, repo):
    (repo.root / "scratch.txt").unlink()
    repo.commit("Log each failed delivery", {"webhooks/log.py": "import logging\n"})
    expect(code.row(BRANCH, "Log each failed")).to_contain_text("1 topic")
    Chat(repo).turn("Sign each payload, so customers can check it", {"webhooks/sign.py": "import hashlib, hmac\n"})
    code.row(BRANCH, story.SUBJECT).click()
    expect(code.tab.locator(".recap")).to_have_text(story.RECAP)
    expect(code.tab.locator(".decisions .said")).to_contain_text(story.REASON)
    expect(code.tab.locator(".response .body")).to_be_hidden()
    code.row(BANK, "webhook-retries").click()
    expect(code.row(BANK, "Log each failed")).to_be_visible()
    expect(code.row(WORKING, "sign.py")).to_be_visible()
    code.command("Notifications: Clear All Notifications")
    code.tab.locator("h1").click()
    for theme in ("Light", "Dark"):
        code.theme(theme)
        code.shoot(f"memory-{theme.lower()}")
    code.tab.get_by_text("Claude Code").click()
    expect(code.tab.locator("section .said").first).to_contain_text(story.REQUEST)
    code.tab.get_by_role("button", name="webhooks/retry.py").click()
    expect(code.page.locator(".monaco-diff-editor")).to_contain_text("LONGEST_PAUSE")
    code.command("View: Close All Editors")


def test_editing_regenerating_and_exporting(code, repo, model):
    code.row(BRANCH, story.SUBJECT).click()
    code.tab.get_by_role("button", name=f"Edit {story.TITLE}").click()
    code.tab.get_by_label("Follow-ups").fill("Alert the marmot channel.")
    code.tab.get_by_role("checkbox", name=story.REASON).check()
    code.shoot("editing")
    code.tab.get_by_role("button", name="Save").click()
    expect(code.tab.locator(".todo")).to_contain_text("marmot")
    assert repo.memory("HEAD~1")["topics"][0]["todo"] == "Alert the marmot channel."
    code.tab.get_by_role("button", name="Edit the recap").click()
    code.tab.get_by_role("textbox", name="Recap").fill("Six tries.")
    repo.jolli("edit", "HEAD~1", "--recap", f"{story.RECAP} Really.")
    code.tab.get_by_role("button", name="Save").click()
    expect(code.tab.get_by_role("alert")).to_contain_text("has changed since you opened it")
    code.tab.get_by_role("button", name="Cancel").click()
    asked = len(model.requests)
    code.tab.get_by_role("button", name="Regenerate").click()
    eventually(lambda: len(model.requests) > asked)
    code.tab.get_by_role("button", name="Export").click()
    expect(code.toast("Exported 1 memory")).to_be_visible()
    assert story.REASON in next(repo.sandbox.home.glob("Documents/jollimemory/shop/*.md")).read_text()
    code.command("View: Close All Editors")


def test_search_as_you_type_and_the_timeline(code):
    code.press(BANK, "Search the Memory Bank")
    code.answer("Search the Memory Bank", "marmo", enter=False)
    code.page.locator(".quick-input-list .monaco-list-row:has(.codicon-git-commit)", has_text="marmot").click()
    expect(code.tab.locator("h1")).to_have_text(story.SUBJECT)
    code.press(BANK, "Build the Wiki")
    code.row(BANK, "Wiki").click()
    code.view(BANK).locator(".codicon-file-text").first.click()
    expect(code.tab.locator("main > .markdown h1")).to_be_visible()
    code.shoot("wiki")
    code.press(BANK, "View as Timeline")
    expect(code.row(BANK, "Log each failed")).to_contain_text("shop · webhook-retries")
    code.command("View: Close All Editors")


def test_hover_lens_and_why(code, repo):
    code.command("Notifications: Clear All Notifications")
    code.edit(repo.root / "webhooks/retry.py")
    code.line("ATTEMPTS").hover()
    hover = code.page.locator(".monaco-hover:visible")
    expect(hover).to_contain_text("The gateway hangs up at 10")
    code.shoot("hover")
    expect(code.page.locator(".codelens-decoration")).to_have_count(0)
    hover.get_by_text("Open the memory").click()
    expect(code.tab.locator("h1")).to_have_text(story.SUBJECT)
    code.command("View: Close All Editors")
    code.configure({"jolli.codeLens": True})
    code.edit(repo.root / "webhooks/retry.py")
    code.page.locator(".codelens-decoration a", has_text=story.TITLE).click()
    expect(code.tab.locator("h1")).to_have_text(story.SUBJECT)
    code.command("View: Close All Editors")


def test_markup_in_a_memory_stays_words(code, repo):
    fetched = []
    code.page.on("request", lambda request: ":9/" in request.url and fetched.append(request.url))
    repo.wait()
    remember(repo, "HEAD", topic("[t](command:jolli.disable)", MARKUP), recap=MARKUP, author="person")
    code.edit(repo.root / "webhooks/log.py")
    code.line("logging").hover()
    hover = code.page.locator(".monaco-hover:visible")
    expect(hover).to_contain_text("onerror")
    expect(hover.locator("img, script, a[data-href*='disable']")).to_have_count(0)
    code.line("logging").click()
    code.page.keyboard.press("Control+k")
    code.page.keyboard.press("y")
    expect(code.tab.locator(".recap")).to_contain_text("<script>document.title=1</script>")
    expect(code.tab.locator("main").locator("a, img, script")).to_have_count(0)
    assert not fetched
    code.command("View: Close All Editors")


def test_recall_copies(code):
    code.press(BRANCH, "Recall")
    expect(code.toast("Copied")).to_be_visible()
    assert "The gateway hangs up at 10" in code.page.evaluate("navigator.clipboard.readText()")


def test_squashing_a_range(code, repo):
    repo.commit("Sign payloads")
    expect(code.row(BRANCH, "Sign payloads")).to_contain_text("1 topic")
    code.row(BRANCH, "Sign payloads").click()
    code.row(BRANCH, "Log each failed").click(modifiers=["Shift"])
    code.press(BRANCH, "Squash")
    code.tab.get_by_label("Message").fill("Log and sign deliveries")
    code.shoot("squash")
    code.tab.get_by_role("button", name="Squash", exact=True).click()
    expect(code.row(BRANCH, "Log and sign")).to_contain_text("topic")
    assert repo.git("log", "--format=%s", "-2").splitlines() == ["Log and sign deliveries", story.SUBJECT]
    code.row(BRANCH, "Log and sign").click()
    code.tab.get_by_role("button", name="Sign payloads").click()
    expect(code.tab.get_by_role("alert")).to_contain_text("was rewritten")
    expect(code.tab.get_by_role("button", name="Edit")).to_have_count(0)
    code.command("View: Close All Editors")


def test_sync_asks_before_it_publishes(code, repo):
    repo.git("push", "-q", "origin", "HEAD")
    code.press(BRANCH, "Sync Now")
    expect(code.button("Publish")).to_be_visible()
    assert "jollimemory" not in repo.git("ls-remote", "origin")
    code.button("Publish").click()
    eventually(lambda: "jollimemory/team" in repo.git("ls-remote", "origin"))


def test_a_pull_request_is_previewed_created_and_updated(code, repo, github):
    repo.git("remote", "set-url", "origin", f"http://{HOST}/acme/shop.git")
    repo.git("remote", "set-url", "--push", "origin", repo.sandbox.folder / "origin.git")
    code.press(BRANCH, "Pull Request")
    expect(code.tab.locator("section .markdown")).to_contain_text("The gateway hangs up at 10")
    code.tab.get_by_label("Title").fill("Reliable webhooks")
    code.shoot("pull-request")
    assert not github.pulls
    code.tab.get_by_role("button", name="Create", exact=True).click()
    expect(code.toast("/pull/1")).to_be_visible()
    code.press(BRANCH, "Pull Request")
    code.tab.get_by_label("Description").fill("Shorter.")
    code.tab.get_by_role("button", name="Update").click()
    eventually(lambda: "Shorter." in github.pulls[0]["body"])
    assert github.pulls[0]["title"] == "Reliable webhooks"


def test_sharing_to_a_space(code):
    with FakeSpace() as space:
        code.row(BRANCH, story.SUBJECT).click()
        code.tab.get_by_role("button", name="Sign in").click()
        code.answer("address", space.url)
        code.toast("Waiting for the browser").get_by_role("button", name="Cancel").click()
        code.command("Jolli: Sign In with a Key")
        code.answer("A key", space.key)
        code.tab.get_by_role("button", name=re.compile("^Share")).click()
        code.pick("Platform Team")
        expect(code.tab.get_by_role("button", name="Update")).to_be_visible()
        assert [one["title"] for one in space.documents.values() if story.SUBJECT in one["title"]]
        code.command("Jolli: Sign Out")
        expect(code.tab.get_by_role("button", name="Sign in")).to_be_visible()


def test_forgetting(code, repo):
    code.row(BRANCH, "Log and sign").click()
    expect(code.tab.locator("h1")).to_contain_text("Log and sign")
    code.tab.get_by_role("button", name="Forget").click()
    code.page.get_by_role("dialog").get_by_role("button", name="Forget").click()
    expect(code.row(BRANCH, "Log and sign")).to_contain_text("no memory")


def test_settings_hide_secrets_and_refuse_bad_values(code, repo):
    code.command("Jolli: Settings")
    tokens = code.tab.get_by_label("maxTokens", exact=True)
    tokens.fill("many")
    tokens.press("Enter")
    expect(code.tab.get_by_role("alert")).to_contain_text("maxTokens")
    code.shoot("settings")
    tokens.fill("4096")
    tokens.press("Enter")
    expect(code.tab.get_by_role("button", name="Reset maxTokens")).to_be_visible()
    assert repo.workspace().settings.max_tokens == 4096
    assert "made-up-for-the" not in code.tab.locator("main").inner_html()
    code.command("View: Close All Editors")


def test_long_work_can_be_cancelled(code, repo, model):
    repo.write({"late.py": "LATE = 1\n"})
    model.gate.clear()
    code.command("Jolli: AI Commit")
    code.toast("Writing a commit message").get_by_role("button", name="Cancel").click()
    expect(code.toast("Writing a commit message")).to_have_count(0)
    code.page.wait_for_timeout(2000)  # Nothing on the page shows that the server has heard.
    model.gate.set()
    code.command("Jolli: Recall Another Branch")
    code.pick("webhook-retries")
    expect(code.toast("Copied")).to_be_visible()
    expect(code.page.get_by_role("tab", name="Commit")).to_have_count(0)


def test_amending_what_is_staged_leaves_the_rest(code, repo):
    repo.commit("Be late", {"late.py": "LATE = 1\n"})
    repo.write({"late.py": "LATE = 2\n"})
    repo.git("add", "late.py")
    repo.write({"late.py": "LATE = 3\n"})
    code.command("Jolli: Amend")
    code.tab.get_by_label("Message").fill("Be later")
    code.tab.get_by_role("button", name="Amend").click()
    code.page.get_by_role("dialog").get_by_role("button", name="Amend").click()
    expect(code.row(BRANCH, "Be later")).to_contain_text("topic")
    assert repo.git("show", "HEAD:late.py") == "LATE = 2"


def test_a_selection_becomes_a_note_until_it_is_removed(code, repo):
    code.edit(repo.root / "late.py")
    code.line("LATE").dblclick(position={"x": 5, "y": 5})
    code.command("Jolli: Add Selection or File as a Note")
    note = code.view(WORKING).get_by_role("treeitem").filter(has=code.page.locator(".codicon-note"))
    note.hover()
    note.get_by_role("button", name="Remove").click()
    expect(note).to_have_count(0)
    code.command("View: Close All Editors")


def test_the_bank_syncs_across_devices(code, repo):
    repo.sandbox.run("git", "init", "-q", "--bare", "bank.git")
    code.command("Jolli: Sync the Memory Bank")
    code.answer("private git repository", str(repo.sandbox.folder / "bank.git"))
    code.button("Upload").click()
    eventually(lambda: repo.git("ls-remote", repo.sandbox.folder / "bank.git"))


def test_status_names_a_problem_and_repairs_it(code, repo):
    (repo.root / ".git/hooks/post-commit").unlink()
    code.command("Jolli: Refresh")
    code.page.locator(".statusbar-item", has_text="Jolli: Capture").click()
    expect(code.row(STATUS, "doctor --fix")).to_be_visible()
    code.shoot("status")
    code.press(STATUS, "Check and Repair")
    expect(code.row(STATUS, "Capture")).to_contain_text("Enabled")
    code.view(STATUS).locator(".pane-header").click()


def test_it_recovers_when_the_server_dies(code, repo):
    servers = [process for process in repo.sandbox.processes() if process.name().startswith(("python", "jolli"))]
    assert servers
    for process in servers:
        process.kill()
    repo.commit("After the crash")
    expect(code.row(BRANCH, "After the crash")).to_contain_text("1 topic")


def test_the_sidebar_follows_the_editor_between_roots(code, repo):
    other = repo.sandbox.repo("my café")
    other.commit("Add the menu", {"menu.py": "MENU = []\n"})
    both = repo.sandbox.folder / "both.code-workspace"
    both.write_text(json.dumps({"folders": [{"path": str(one.root)} for one in (repo, other)]}))
    code.open(workspace=both)
    code.page.get_by_role("button", name="Yes, I trust").click()
    code.icon.click()
    expect(code.row(BRANCH, "After the crash")).to_be_visible()
    code.edit(other.root / "menu.py")
    expect(code.row(BRANCH, "Add the menu")).to_contain_text("no memory")
    code.button("Enable Jolli").click()
    expect(code.row(WORKING, "late.py")).to_have_count(0)
    expect(code.button("Add a Note")).to_be_visible()
    code.row(BRANCH, "Add the menu").hover()
    code.row(BRANCH, "Add the menu").get_by_role("button", name="Write Its Memory").click()
    code.button("Write Memories").click()
    expect(code.row(BRANCH, "Add the menu")).to_contain_text("1 topic")


def test_another_repositorys_memory_is_read_only(code):
    code.command("Jolli: Search the Memory Bank")
    code.answer("Search the Memory Bank", "jitter", enter=False)
    code.page.locator(".quick-input-list .codicon-git-commit").first.click()
    expect(code.tab.get_by_role("alert")).to_contain_text("To change it, open shop")
    code.command("Jolli: Disable")
    expect(code.button("Enable Jolli")).to_be_visible()


def test_installing_the_server(code):
    code.configure({"jolli.serverPath": ""})
    code.button("Install the Server").click()
    expect(code.button("Enable Jolli")).to_be_visible(timeout=240_000)
    assert list(code.data.glob("**/globalStorage/*/server/bin/jolli"))
