"""A real VS Code, served by code-server, and what a person does in it.

VS Code drops a click on a row, a notification or a list that it is drawing. So every such action names its effect,
which must not be there beforehand, and is repeated if that does not come.
"""

import contextlib
import json
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Error, expect

from support.sandbox import eventually

ROOT = Path(__file__).parents[3]
SHOTS = ROOT / "build/screenshots"
TRIES, SECONDS_A_TRY = 6, 30
BRIEFLY = 10_000
PLAIN = {
    "EXTENSIONS_GALLERY": "{}",
    "VSCODE_CLI": "1",  # It keeps our PATH.
    "VSCODE_PROXY_URI": "",  # Links to loopback open as they are. The proxy would drop their paths.
}
QUIET = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.tips.enabled": False,
    "remote.autoForwardPorts": False,
    "workbench.colorTheme": "Dark Modern",
    "workbench.reduceMotion": "on",
    "workbench.quickOpen.closeOnFocusLost": False,
    "telemetry.telemetryLevel": "off",
    "chat.disableAIFeatures": True,
    "files.autoSave": "off",
    "editor.minimap.enabled": False,
    "security.workspace.trust.startupPrompt": "always",
}


class Workbench:
    def __init__(self, sandbox, page):
        self.sandbox, self.page, self.data = sandbox, page, sandbox.folder / "vscode"

    def start(self, env):
        self.configure(QUIET, "User")
        server = [shutil.which("code-server"), "--user-data-dir", self.data, "--extensions-dir", self.data / "added"]
        env = self.sandbox.env | env | PLAIN
        self.sandbox.run(*server, "--install-extension", ROOT / "dist/jolli-memory.vsix", env=env)
        server += ["--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check"]
        log = self.data / "output"
        with log.open("w") as output:
            subprocess.Popen(server, env=env, cwd=self.data, stdout=output, stderr=output)
        self.url = eventually(lambda: re.search(r"http://127\.0\.0\.1:\d+", log.read_text()), 180)[0]

    def open(self, **what):
        self.page.goto(f"{self.url}/?{urlencode(what)}")

    def configure(self, settings, scope="Machine"):
        path = self.data / scope / "settings.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings))

    def repeat(self, act, effect):
        """`effect` is a locator that will be visible, or a function that will be true."""
        has_come = effect if callable(effect) else effect.first.is_visible
        failure = None
        for _ in range(TRIES):
            if "notification-toast" in str(effect) or self.toast("").is_visible():
                self.page.wait_for_timeout(850)  # VS Code shows three toasts in 800 ms, and hides any more.
            try:
                act()
            except (Error, AssertionError) as error:  # An earlier try may have worked after all.
                failure = error
            with contextlib.suppress(AssertionError, Error):
                return eventually(has_come, SECONDS_A_TRY)
        raise AssertionError(f"no sign of {effect}") from failure

    @property
    def icon(self):
        return self.page.locator('.activitybar a.action-label[aria-label^="Jolli"]')

    @property
    def tab(self):
        """The webview that is showing."""
        return self.page.locator("iframe.webview.ready:visible").last.content_frame.frame_locator("#active-frame")

    def heading(self, text):
        return self.tab.locator("h1", has_text=text)

    def notice(self, text):
        return self.tab.get_by_role("alert").filter(has_text=text)

    def view(self, name):
        return self.page.locator(".sidebar .pane").filter(has=self.page.locator(".pane-header", has_text=name))

    def row(self, view, text):
        return self.view(view).get_by_role("treeitem").filter(has_text=text).first

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def question(self, text):
        return self.page.locator(".quick-input-title", has_text=text)

    def choice(self, text):
        return self.page.locator(".quick-input-list .monaco-list-row:visible").filter(has_text=text).first

    def toast(self, text):
        return self.page.locator(".notification-toast").filter(has_text=text).first

    def line(self, text):
        return self.page.locator(".view-line span span").filter(has_text=text).first

    def click(self, target, effect, **options):
        self.repeat(lambda: target.click(timeout=BRIEFLY, **options), effect)

    def submit(self, name, effect):
        """A button in the webview."""
        self.click(self.tab.get_by_role("button", name=name), effect)

    def press(self, place, action, effect):
        """A button that shows under the mouse, on a row or in the title of the view of that name."""
        place = self.view(place).locator(".pane-header") if isinstance(place, str) else place

        def act():
            place.hover(timeout=BRIEFLY)
            place.get_by_role("button", name=action).click(timeout=BRIEFLY)

        self.repeat(act, effect)

    def unfold(self, row):
        def is_open():
            return row.get_attribute("aria-expanded") == "true"

        self.repeat(lambda: is_open() or row.click(timeout=BRIEFLY), is_open)

    def tick(self, row, on):
        row.get_by_role("checkbox").set_checked(on, timeout=BRIEFLY)

    def read(self, subject):
        self.click(self.row("Branch", subject), self.heading(subject))

    def hover(self, word, text):
        def act():
            self.page.mouse.move(700, 700)
            self.line(word).hover(timeout=BRIEFLY)

        shown = self.page.locator(".monaco-hover:visible", has_text=text)
        self.repeat(act, shown)
        return shown

    def command(self, name, effect):
        self.repeat(lambda: self.go(f">{name}", name), effect)

    def edit(self, path):
        """By its full path, as the search for files is cached."""
        opened = self.page.locator(f'.monaco-editor[data-uri$="/{path.name}"] .view-line')
        self.repeat(lambda: self.go(str(path), path.name), opened)

    def go(self, typed, choice):
        self.page.locator(".part.statusbar").click(position={"x": 700, "y": 10})  # Out of any webview.
        self.page.keyboard.press("F1")
        self.page.locator(".quick-input-box input").fill(typed, timeout=BRIEFLY)
        self.choice(choice).click(timeout=BRIEFLY)

    def tidy(self):
        self.command("View: Close All Editors", lambda: not self.page.locator(".tabs-container .tab").count())
        self.hush()

    def hush(self):
        if (toasts := self.page.locator(".notification-toast")).count():
            self.command("Notifications: Clear All Notifications", lambda: not toasts.count())

    def answer(self, question, text, enter=True):
        expect(self.question(question)).to_be_visible()
        box = self.page.locator(".quick-input-box input")
        box.fill(text)
        if enter:
            self.repeat(lambda: box.press("Enter", timeout=BRIEFLY), self.question(question).is_hidden)

    def theme(self, kind):
        setting = {"workbench.colorTheme": f"Default {kind} Modern"}
        self.repeat(lambda: self.configure(setting), self.tab.locator(f"body.vscode-{kind.lower()}"))

    def shoot(self, name):
        self.page.screenshot(path=SHOTS / f"{name}.png", animations="disabled")
