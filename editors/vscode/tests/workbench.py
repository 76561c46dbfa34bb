"""A real VS Code, served by code-server, and what a person does in it."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import expect

from support.sandbox import eventually

ROOT = Path(__file__).parents[3]
SHOTS = ROOT / "build/screenshots"
QUIET = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.tips.enabled": False,
    "remote.autoForwardPorts": False,
    "workbench.colorTheme": "Dark Modern",
    "workbench.reduceMotion": "on",
    "telemetry.telemetryLevel": "off",
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "security.workspace.trust.startupPrompt": "always",
}


class Workbench:
    def __init__(self, sandbox, page):
        self.sandbox, self.page, self.data = sandbox, page, sandbox.folder / "vscode"

    def start(self, env):
        self.configure(QUIET, "User")
        server = [shutil.which("code-server"), "--user-data-dir", self.data, "--extensions-dir", self.data / "added"]
        env = self.sandbox.env | env | {"EXTENSIONS_GALLERY": "{}", "VSCODE_CLI": "1"}  # The last keeps our PATH.
        self.sandbox.run(*server, "--install-extension", ROOT / "dist/jolli-memory.vsix", env=env)
        server += ["--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check"]
        log = self.data / "output"
        with log.open("w") as output:
            subprocess.Popen(server, env=env, cwd=self.data, stdout=output, stderr=output)
        self.url = eventually(lambda: re.search(r"http://127\.0\.0\.1:\d+", log.read_text()))[0]

    def open(self, **what):
        self.page.goto(f"{self.url}/?{urlencode(what)}")

    def configure(self, settings, scope="Machine"):
        path = self.data / scope / "settings.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings))

    @property
    def icon(self):
        return self.page.locator('.activitybar a.action-label[aria-label^="Jolli"]')

    @property
    def tab(self):
        """The webview that is showing."""
        return self.page.frame_locator("iframe.webview.ready:visible").frame_locator("#active-frame")

    def view(self, name):
        return self.page.locator(".sidebar .pane").filter(has=self.page.locator(".pane-header", has_text=name))

    def row(self, view, text):
        return self.view(view).get_by_role("treeitem").filter(has_text=text).first

    def press(self, view, action):
        """A button in a view's title."""
        self.view(view).locator(".pane-header").hover()
        self.view(view).locator(".pane-header").get_by_role("button", name=action).click()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def command(self, name):
        self.page.locator(".part.statusbar").click(position={"x": 700, "y": 10})  # Out of any webview.
        self.page.keyboard.press("F1")
        self.type(f">{name}")
        self.pick(name)

    def edit(self, path):
        """By its full path, as the search for files is cached."""
        self.command("Go to File...")
        self.type(str(path))
        self.pick(path.name)

    def type(self, text):
        self.page.locator(".quick-input-box input").fill(text)

    def answer(self, question, text, enter=True):
        expect(self.page.locator(".quick-input-title")).to_contain_text(question)
        self.type(text)
        if enter:
            self.page.keyboard.press("Enter")

    def pick(self, text):
        self.page.locator(".quick-input-list .monaco-list-row").filter(has_text=text).first.click()

    def toast(self, text):
        return self.page.locator(".notification-toast").filter(has_text=text)

    def line(self, text):
        return self.page.locator(".view-line span span").filter(has_text=text).first

    def theme(self, kind):
        self.configure({"workbench.colorTheme": f"Default {kind} Modern"})
        look = re.compile(r"\bvs-dark\b" if kind == "Dark" else r"\bvs(?!-)\b")
        expect(self.page.locator(".monaco-workbench")).to_have_class(look)

    def shoot(self, name):
        self.page.wait_for_timeout(500)
        self.page.screenshot(path=SHOTS / f"{name}.png")
