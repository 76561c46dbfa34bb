import re
from xml.etree import ElementTree

import pytest

from support import story
from support.chat import Chat
from support.github import HOST
from support.memories import remember, topic
from support.sandbox import JOLLI, eventually
from support.space import FakeSpace, come_back

from .desk import PLUGIN

MARKUP = '<html><img src="http://127.0.0.1:9/a.png"> ![b](http://127.0.0.1:9/b.png)'


def dated(ide):
    return [one["name"] for one in ide.do("look") if one["kind"] == "row" and re.search(r"\d-\d\d-", one["name"])]


def test_the_descriptor_names_classes_that_were_compiled(ide, sandbox):
    descriptor = ElementTree.parse(PLUGIN / "src/main/resources/META-INF/plugin.xml")
    names = [value for one in descriptor.iter() for value in one.attrib.values() if value.startswith("jolli.ide.")]
    assert len(names) == 6
    assert all((sandbox.folder / "glue" / f"{name.replace('.', '/')}.class").exists() for name in names)


def test_no_server_starts_in_safe_mode(ide):
    ide.see("safe mode")
    ide.do("trust")
    ide.press("Try Again")
    ide.see("no jolli command on PATH")


def test_the_setting_finds_the_server_and_enable_asks_for_a_provider(ide, repo):
    ide.press("Choose Its Path")
    ide.fill("full path", "bin/jolli")
    ide.press("Save")
    ide.see("not the full path of a file")
    ide.fill("full path", JOLLI)
    ide.keys("ENTER")
    ide.see("Enable Jolli")
    ide.shoot("welcome")
    ide.press("Enable Jolli")
    ide.see("Add a Note")
    choice = ide.see("An Anthropic API key")["name"]
    ide.shoot("provider")
    ide.press(choice)
    ide.fill("Anthropic API key", "sk-ant-made-up-for-the-walk-through")
    ide.press("Save")
    ide.miss("Anthropic API key")
    eventually(lambda: repo.json("status", "--json")["provider"])


def test_working_memory_follows_the_work_and_takes_choices(ide, repo):
    chat = Chat(repo).turn(story.REQUEST, {"webhooks/retry.py": story.RETRY})
    chat.turn(story.REASON, {"webhooks/limits.py": "GATEWAY_TIMEOUT_SECONDS = 10\n"})
    repo.write({"scratch é.txt": "Not for the commit\n"})
    ide.do("saved")
    ide.tick("Webhooks are lost")
    eventually(lambda: repo.json("pending", "--json")["conversations"][0]["state"] == "left-out")

    def is_put_back():
        if ide.find("Webhooks are lost", "not checked"):
            ide.keys("SPACE")
        return repo.json("pending", "--json")["conversations"][0]["state"] == "included"

    ide.until(is_put_back)
    ide.press("Add a Note")
    ide.fill("A note", "Support counted 41 lost events in März 日本")
    ide.keys("control ENTER")
    ide.click("row", "März 日本", keys="right")
    ide.press("Remove")
    ide.miss("März")
    repo.write({"../note.md": "# Support counted 41 lost events in March\n"})
    ide.do("note", repo.root.parent / "note.md")
    ide.click("row", "Support counted", keys="right")
    ide.press("Pin")
    eventually(lambda: repo.json("pending", "--json")["notes"][0]["pinned"])


def test_ai_commit_takes_the_checked_files_and_outlives_a_refusal(ide, repo):
    ide.tick("scratch é.txt")
    hook = repo.root / ".git/hooks/commit-msg"
    hook.write_text("#!/bin/sh\necho 'Name a ticket.'; grep -q SHOP \"$1\"\n")
    hook.chmod(0o755)
    ide.press("AI Commit", "Commit")
    ide.see("Name a ticket.")
    ide.shoot("commit")
    ide.fill("Message", f"{story.SUBJECT}\n\nFor SHOP-12.")
    ide.press("Commit")
    ide.see(story.SUBJECT, "1 topic")
    assert repo.git("show", "--format=", "--name-only").split() == ["webhooks/limits.py", "webhooks/retry.py"]
    hook.unlink()
    (repo.root / "scratch é.txt").unlink()


def test_a_commit_from_elsewhere_appears_by_itself(ide, repo):
    repo.commit("Log each failed delivery", {"webhooks/log.py": "import logging\n"})
    ide.see("Log each failed", "1 topic")


def test_reading_a_memory(ide, repo):
    Chat(repo).turn("Sign each payload, so customers can check it", {"webhooks/sign.py": "import hashlib, hmac\n"})
    ide.do("saved")
    ide.click("row", story.SUBJECT)
    ide.see(story.RECAP)
    ide.see(story.REASON)
    ide.see("sign.py")
    assert not ide.find("doubling limit")
    for theme in ("light", "dark"):
        ide.do("theme", theme)
        ide.shoot(f"memory-{theme}")
        assert {ink > 128 for ink in ide.do("inks")} == {theme == "dark"}
    ide.press("Implementation", "Claude Code", "webhooks/retry.py")
    ide.see("doubling limit")
    ide.see(story.REQUEST)
    assert "LONGEST_PAUSE" in ide.hear("diff retry.py")


def test_editing_regenerating_and_exporting(ide, repo, model):
    ide.press(f"Edit {story.TITLE}")
    ide.fill("Follow-ups", "Alert the marmot channel.")
    ide.press("Quote passage 1")
    ide.shoot("editing")
    ide.press("Save")
    ide.miss("Remove Topic")
    assert repo.memory("HEAD~1")["topics"][0]["todo"] == "Alert the marmot channel."
    ide.press("Edit the recap")
    ide.fill("Recap", "Six tries.")
    repo.jolli("edit", "HEAD~1", "--recap", f"{story.RECAP} Really.")
    ide.press("Save")
    ide.see("has changed since you opened it")
    ide.press("Cancel")
    ide.see("Really.")
    asked = len(model.requests)
    ide.press("Regenerate")
    eventually(lambda: len(model.requests) > asked)
    ide.press("Export")
    ide.hear("Exported 1 memory")


def test_the_bank_as_a_tree_a_timeline_and_a_search(ide):
    ide.click("tab", "Memory Bank")
    ide.click("row", "webhook-retries")
    ide.press("Build the Wiki")
    ide.click("row", "Wiki")
    ide.until(lambda: len(dated(ide)) > 2)
    ide.click("row", dated(ide)[0])
    ide.miss("Really.")
    ide.press("Timeline")
    ide.see("Log each failed", "shop")
    ide.press("Tree")
    ide.see("Wiki · ")
    ide.shoot("bank")
    ide.fill("Search", "zebra")
    ide.see("Nothing matches")
    ide.fill("Search", "marmo")
    ide.click("row", "marmot")
    ide.see("Really.")
    ide.click("tab", "Branch")


def test_why_is_this_line_here(ide, repo):
    ide.do("why", repo.root / "webhooks/retry.py", 5)
    ide.see("webhooks/retry.py:5")
    ide.see("The gateway hangs up at 10")
    ide.press("Open the Memory")
    ide.see("Really.")
    ide.press("‹ Back")
    ide.see("webhooks/retry.py:5")


def test_markup_in_a_memory_stays_words(ide, repo):
    repo.commit(MARKUP, {"webhooks/sign.py": "import hmac\n"})
    repo.wait()
    fields = {"recap": f"{MARKUP} {'long' * 99}", "files": [MARKUP], "author": "person"}
    remember(repo, "HEAD", topic(MARKUP, MARKUP, category=MARKUP), **fields)
    ide.click("row", MARKUP)
    ide.see("longlong")
    ide.shoot("markup")
    assert "<img" not in ide.see(MARKUP, "topic")["text"]
    ide.press(f"Edit {MARKUP}")
    ide.see("Remove Topic")
    assert not [thing for thing in ide.do("look") if thing["isHtml"]]
    ide.press("Remove Topic")
    ide.miss("Remove Topic")


def test_adding_a_topic(ide, repo):
    ide.miss(f"Edit {MARKUP}")
    ide.press("Add a Topic")
    ide.fill("Title", "Payloads are signed")
    ide.fill("Decisions", "HMAC, as customers have no key pairs.")
    ide.press("Save")
    ide.see("Edit Payloads are signed")
    assert [one["decisions"] for one in repo.memory()["topics"]] == ["HMAC, as customers have no key pairs."]


def test_recall_copies(ide):
    ide.press("Recall")
    ide.hear("Copied")
    assert "The gateway hangs up at 10" in ide.do("clipboard")


def test_squashing_a_range_and_pushing(ide, repo):
    repo.git("push", "-q", "origin", "HEAD")
    ide.click("row", MARKUP)
    ide.click("row", "Log each failed", keys="shift")
    ide.press("Squash…")
    ide.fill("Message", "Log and sign deliveries")
    ide.press("Squash and Push")
    ide.see("force-push origin/webhook-retries")
    ide.shoot("squash")
    ide.press("Push")
    ide.hear("and pushed to origin/webhook-retries")
    ide.see("Log and sign", "topic")
    assert repo.git("rev-parse", "HEAD") in repo.git("ls-remote", "origin")
    assert repo.git("log", "--format=%s", "main..").splitlines() == ["Log and sign deliveries", story.SUBJECT]
    ide.click("row", "Log and sign")
    ide.press("Log each failed delivery")
    ide.see("was rewritten")
    assert not ide.find("Edit the recap")


def test_sync_asks_before_it_publishes(ide, repo):
    ide.press("Sync Now")
    ide.see("Publish")
    assert "jollimemory" not in repo.git("ls-remote", "origin")
    ide.press("Publish")
    ide.miss("Cancel")
    assert "jollimemory/team" in repo.git("ls-remote", "origin")


def test_a_pull_request_is_previewed_created_and_updated(ide, repo, github):
    repo.git("remote", "set-url", "origin", f"http://{HOST}/acme/shop.git")
    repo.git("remote", "set-url", "--push", "origin", repo.sandbox.folder / "origin.git")
    ide.press("Pull Request…")
    ide.fill("Title", "Reliable webhooks")
    ide.shoot("pull-request")
    assert not github.pulls
    ide.press("Create as Draft")
    ide.hear("/pull/1")
    ide.miss("Cancel")
    assert github.mutations[0]["draft"]
    assert "The gateway hangs up at 10" in github.pulls[0]["body"]
    ide.press("Pull Request…")
    ide.fill("Description", "Shorter.")
    ide.press("Update")
    ide.miss("Cancel")
    assert "Shorter." in github.pulls[0]["body"]
    assert github.pulls[0]["title"] == "Reliable webhooks"


def test_sharing_to_a_space(ide):
    with FakeSpace() as space:
        ide.click("row", story.SUBJECT)
        ide.see("Really.")
        ide.press(ide.see("Sign in")["name"])
        ide.fill("address", space.url)
        ide.press("Open the Browser")
        come_back(ide.hear(f"browse {space.url}").removeprefix("browse "), code="good")
        ide.hear("Signed in")
        ide.miss("Open the Browser")
        ide.click("tab", "Status")
        ide.press("Sign Out")
        ide.see("Sign in")
        ide.press("More", "Sign In with a Key…")
        ide.fill("A key", space.key)
        ide.press("Use the Key")
        ide.press(ide.until(lambda: next(filter(re.compile("^Share").match, ide.names()), None)), "Platform Team")
        ide.see("Update")
        assert [one for one in space.documents.values() if story.SUBJECT in one["title"]]
        ide.press("Sign Out")
        ide.see("Sign in")


def test_settings_hide_secrets_and_refuse_bad_values(ide, repo):
    ide.click("tab", "Status")
    ide.press("Settings")
    ide.see("maxTokens")
    ide.shoot("settings")
    ide.fill("maxTokens", "many")
    ide.keys("ENTER")
    ide.see("maxTokens", "whole number")
    assert "made-up-for-the" not in str(ide.do("look"))
    ide.fill("maxTokens", "4096")
    ide.keys("ENTER")
    ide.miss("maxTokens")
    settings = repo.workspace().settings
    assert (settings.max_tokens, settings.api_key) == (4096, "sk-ant-made-up-for-the-walk-through")


def test_status_names_a_problem_and_repairs_it(ide, repo):
    ide.see("with 1 editor")
    (repo.root / ".git/hooks/post-commit").unlink()
    ide.do("saved")
    ide.see("doctor --fix")
    ide.shoot("status")
    ide.press("Repair")
    ide.hear("Repaired")
    ide.miss("doctor --fix")
    ide.click("tab", "Branch")


def test_forgetting(ide):
    ide.click("row", "Log and sign")
    ide.see("Source commits")
    ide.press("Forget…", "Forget")
    ide.see("Log and sign", "no memory")


def test_amending_asks_first(ide, repo):
    repo.commit("A tpyo", {"typo.py": "FIXED = True\n"})
    ide.see("A tpyo", "topic")
    ide.press("More", "Amend the Last Commit…")
    ide.fill("Message", "A typo")
    ide.press("Amend")
    ide.see("Replace “A tpyo”?")
    ide.press("Replace")
    ide.hear("Amended as")
    ide.miss("Message")
    assert repo.git("log", "-1", "--format=%s") == "A typo"


def test_syncing_and_importing_the_bank(ide, sandbox, conflict):
    sandbox.run("git", "init", "-q", "--bare", "bank.git")
    ide.click("tab", "Memory Bank")
    ide.press("Sync the Bank")
    ide.fill("private git repository", str(sandbox.folder / "bank.git"))
    ide.press("Sync", "Upload")
    ide.hear("Synced with")
    mine = conflict()
    ide.press("Sync the Bank", "Compare")
    assert "From the desk" in ide.hear("diff ideas.md")
    ide.shoot("conflict")
    ide.press("Take the Other Device's")
    ide.miss("Keep Mine")
    assert mine.read_text() == "From the laptop\n"
    ide.click("tab", "Status")
    ide.press("More", "Import a Memory Bank…")
    ide.fill("Its folder", "~/Documents/jolli")
    ide.press("Import")
    ide.miss("Its folder")
    ide.click("tab", "Branch")


def test_long_work_can_be_cancelled(ide, repo, model):
    repo.write({"late.py": "LATE = 1\n"})
    model.gate.clear()
    ide.press("AI Commit")
    ide.see("Writing a commit message")
    ide.press("Stop")
    ide.miss("Writing a commit message")
    model.gate.set()
    assert not ide.find("Message")


def test_a_long_list_grows_by_a_page(ide, long_branch):
    ide.see("Step 001")
    assert not ide.find("Step 000")
    ide.click("row", "Show more")
    ide.see("Step 000")


def test_it_recovers_when_the_server_dies(ide, repo, crash):
    crash()
    repo.commit("After the crash")
    ide.see("After the crash", "1 topic")


@pytest.mark.timeout(900)
def test_a_server_that_keeps_dying_is_left_alone_and_one_can_be_installed(ide, repo, sandbox):
    broken = sandbox.folder / "bin/jolli"
    starts = sandbox.folder / "starts"
    broken.write_text(f"#!/bin/sh\necho >>{starts}; echo 'No module named pygls' >&2\n")
    broken.chmod(0o755)
    ide.do("path", "")
    ide.do("open", repo.root)
    eventually(lambda: starts.exists() and starts.read_text() == "\n" * 3)
    ide.see("server stopped", "No module named pygls")
    broken.unlink()
    ide.press("Restart the Server", "Install the Server")
    ide.patience = 600
    ide.see("AI Commit")
    assert starts.read_text() == "\n" * 3
    assert (sandbox.home / "ide/server/venv/bin/jolli").exists()
