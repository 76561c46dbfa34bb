"""A real browser, a real server process and the real command line."""

import subprocess

from playwright.sync_api import expect

import rig
from jolli_server.records import Note, Plan, Reference
from support.memories import remember, topic
from support.sandbox import JOLLI, eventually

expect.set_options(timeout=60_000)

MARKUP = '"><script>document.title="ran"</script><img src=/loaded> [link](javascript:alert(1)) ![x](/loaded)'


def press(page, button):
    with page.expect_navigation():
        page.get_by_role("button", name=button).click()


def join(page, link, name, email=None):
    page.goto(link)
    if email:
        page.get_by_label("Email").fill(email)
    page.get_by_label("Your name").fill(name)
    page.get_by_label("Password").fill("a long password")
    press(page, "Create my account")


def test_from_an_invitation_to_reading_a_pushed_memory(sandbox, address, browser):
    server = rig.Process(sandbox, "--database", address).ready()
    admin, page = browser.new_page(), browser.new_page()
    for each in (admin, page):
        each.set_default_timeout(120_000)
    join(admin, server.link, "Admin", "admin@example.com")
    admin.get_by_label("Name").fill("Platform")
    press(admin, "Create")
    admin.get_by_role("link", name="Members").click()
    admin.get_by_label("Invite by email").fill("dev@example.com")
    press(admin, "Make a link")
    join(page, admin.locator(".secret").inner_text(), "Dev")
    expect(page.get_by_text("You are in none yet")).to_be_visible()
    press(page, "Sign out")
    admin.goto(f"{server.url}/spaces/platform/access")
    admin.get_by_label("dev@example.com").select_option("Can contribute")
    press(admin, "Save")

    repo, opened, opener = sandbox.repo(), sandbox.folder / "opened", sandbox.folder / "opener"
    opener.write_text(f'#!/bin/sh\necho "$1" > "{opened}"\n')
    opener.chmod(0o755)
    command, env = [JOLLI, "auth", "login", "--url", server.url], sandbox.env | {"BROWSER": str(opener)}
    login = subprocess.Popen(command, env=env, cwd=repo.root, stdout=subprocess.PIPE, text=True)
    page.goto(eventually(lambda: opened.exists() and opened.read_text().strip()))
    page.get_by_label("Email").fill("dev@example.com")
    page.get_by_label("Password").fill("a long password")
    press(page, "Sign in")
    press(page, "Approve")
    expect(page.get_by_role("heading")).to_have_text("Signed in")
    assert "as Dev <dev@example.com>" in login.communicate()[0]

    repo.commit("Cache prices", {"cache.py": "cache = {}\n"})
    plans, notes = [Plan("p", "Rollout", "", "", "1. One region")], [Note("n", "Aside", "snippet", "", "", "Ask sales")]
    remember(repo, "HEAD", topic("Keep it in process", "Redis adds a **hop**."), plans=plans, notes=notes)
    [pushed] = repo.json("push", "--space", "platform", "--format", "json")["memories"]
    again = repo.jolli("push").stdout
    assert f"Updated {pushed['commitHash'][:8]}" in again and f"1 memory to Platform, at {server.url}." in again
    assert "already pushes" in repo.jolli("bind", "--space", "Platform").stdout
    page.goto(server.url)
    page.get_by_label("Search").fill("why not redis?")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Cache prices").click()
    expect(page).to_have_url(pushed["url"])
    for text in ("Redis adds a hop.", "One region", "Ask sales"):
        expect(page.get_by_text(text)).to_be_visible()
    page.get_by_text("Delete memory", exact=True).click()
    press(page, "Yes, delete memory")
    expect(page.get_by_text("No memories yet")).to_be_visible()

    assert "revoked" in repo.jolli("auth", "logout").stdout
    page.get_by_role("link", name="Keys").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Keys")
    expect(page.get_by_text("Revoke", exact=True)).to_have_count(0)
    assert len(server.log.read_text().splitlines()) == 5


def test_memory_text_stays_text(sandbox, team, shop, author, browser):
    repo = sandbox.repo()
    sandbox.configure(jolliApiKey=author.key)
    repo.commit(MARKUP)
    fields = {"recap": MARKUP, "branch": MARKUP, "ticket_id": MARKUP, "commit_author": MARKUP}
    fields |= {"references": [Reference("", "", "", MARKUP, "", "", "javascript:alert(1)")]}
    remember(repo, "HEAD", topic(MARKUP, MARKUP, category=MARKUP), plans=[Plan("p", MARKUP, "", "", MARKUP)], **fields)
    url = repo.json("push", "--space", "shop", "--format", "json")["memories"][0]["url"]
    author.bind(shop, MARKUP)
    plain = author.push(MARKUP, MARKUP, repoUrl=MARKUP).json()["url"]

    # With the page's own policy off, so that the escaping is what is tested.
    context = browser.new_context(bypass_csp=True, base_url=team.url)
    context.add_cookies([{"name": "jolli", "value": author.web.cookies["jolli"], "url": team.url}])
    page = context.new_page()
    for address in (url, plain, "/", "/spaces/shop", f"/search?q={MARKUP}"):
        reply = page.goto(address)
        assert "default-src 'none'" in reply.headers["content-security-policy"]
        assert "<script>" in page.locator("main").inner_text()
        assert page.locator("script, img, a[href^=javascript]").count() == 0
