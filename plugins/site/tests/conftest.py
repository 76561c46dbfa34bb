import os
import re
import shutil
import subprocess

import pytest
import yaml
from hypothesis import HealthCheck, settings

from jolli_site.site import assemble
from support.sandbox import JOLLI, Repository, Sandbox

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


class Docs(Repository):
    """A content folder."""

    def made(self, files=None):
        self.write(files or {})
        self.site = assemble(self.root)
        return self

    def html(self, name):
        return self.site.pages[f"{name}.md"]

    @property
    def published(self):
        return {*self.site.pages, *self.site.assets}

    @property
    def project(self):
        return yaml.safe_load(self.site.whole()["mkdocs.yml"])

    def serve(self, command, *args):
        """Start `dev` or `start`, and return its address."""
        words = [JOLLI, command, "--port", "0", *args]
        self.errors = self.sandbox.folder / "errors"
        with self.errors.open("w") as errors:
            options = {"cwd": self.root, "env": self.sandbox.env, "text": True}
            self.server = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=errors, **options)
        found = re.search(r"http://\S+", self.server.stdout.readline())
        assert found, self.errors.read_text()
        return found[0]


@pytest.fixture
def sandbox(tmp_path):
    box = Sandbox(tmp_path)
    (box.folder / "tmp").mkdir()
    box.env["TMPDIR"] = str(box.folder / "tmp")
    yield box
    box.kill()


@pytest.fixture
def repo(sandbox):
    return sandbox.repo()


@pytest.fixture
def docs(sandbox):
    return Docs(sandbox, sandbox.folder / "my docs")


@pytest.fixture
def starter(docs):
    docs.sandbox.run(JOLLI, "new", "my docs")
    return docs


@pytest.fixture(scope="session")
def lacking():
    """Skips, except in CI."""
    return pytest.fail if os.environ.get("JOLLI_TEST_EVERYTHING") else pytest.skip


@pytest.fixture(scope="module")
def browser(tmp_path_factory, lacking):
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or lacking("chromium is not on PATH")
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    env = {"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": "/usr/bin:/bin"}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[offline], env=env)


@pytest.fixture
def page(browser):
    """A page that must ask no other host for anything, and raise no script error."""
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    faults = []
    page.on("request", lambda sent: re.match(r"http://127\.0\.0\.1:|data:|blob:", sent.url) or faults.append(sent.url))
    page.on("pageerror", lambda error: faults.append(error))
    yield page
    page.close()
    assert not faults
