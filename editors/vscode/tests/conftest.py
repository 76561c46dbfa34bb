"""One VS Code window, one server and one repository, which the tests walk through in order."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from .workbench import Workbench

expect.set_options(timeout=120_000)


@pytest.fixture(scope="session")
def code(sandbox, model, github):
    """`jolli` is not on its PATH."""
    missing = [name for name in ("code-server", "chromium", "gh") if not shutil.which(name)]
    assert not missing, f"not on PATH: {missing}"
    folders = [sandbox.folder / "bin", Path(shutil.which("code-server")).parent, Path(sys.base_prefix, "bin")]
    env = {name: value for name, value in os.environ.items() if name.startswith(("PIP_", "SSL_CERT_"))}
    env |= {"PATH": os.pathsep.join([*map(str, folders), "/usr/bin", "/bin"]), "ANTHROPIC_BASE_URL": model.url}
    sandbox.env["ANTHROPIC_BASE_URL"] = model.url
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[offline], env=sandbox.env)
        allowed = ["clipboard-read", "clipboard-write"]
        page = browser.new_page(viewport={"width": 1280, "height": 900}, permissions=allowed)
        page.set_default_timeout(120_000)
        workbench = Workbench(sandbox, page)
        workbench.start(env)
        yield workbench
        workbench.shoot("last")
        browser.close()
