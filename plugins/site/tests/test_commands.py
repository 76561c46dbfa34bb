import json
import signal
from urllib.parse import urlsplit

import pytest
import requests

from support.sandbox import JOLLI, eventually


def test_a_new_site_builds_without_warnings_and_is_never_overwritten(starter):
    done = starter.jolli("build", "--strict")
    [index] = starter.sandbox.home.glob(".jolli/sites/*/out/index.html")
    assert (done.stdout, done.stderr) == (f"Built 9 pages in {index.parent}\n", "")
    assert "already exists" in starter.sandbox.run(JOLLI, "new", "my docs", check=False).stderr


def test_the_output_folder_loses_only_our_stale_files(docs):
    docs.write({"index.md": "# Hi", "old.md": "# Old", "a.png": "x", "mine/keep.txt": "x"})
    assert "did not write" in docs.jolli("build", "--output", "mine", check=False).stderr
    docs.jolli("build", "--output", "public")
    assert json.loads((docs.root / "site.json").read_text())["title"] == "My docs"
    docs.write({"public/CNAME": "x"})
    (docs.root / "old.md").unlink()
    docs.jolli("build", "--output", "public")
    names = {path.name for path in (docs.root / "public").iterdir()}
    assert names >= {"CNAME", "a.png", "index.html"} and not names & {"old", "public"}


def test_strict_fails_on_a_broken_link(docs):
    docs.write({"index.md": "[a](gone.md)"})
    done = docs.jolli("build", "--strict", "-o", "out", check=False)
    assert done.returncode == 1 and "index.md: broken link to gone.md" in done.stderr
    assert not (docs.root / "out").exists()


@pytest.mark.parametrize("command", ["dev", "start"])
def test_serving_refuses_other_names_and_a_busy_port_and_cleans_up(starter, command):
    url = starter.serve(command)
    assert "Writing pages" in requests.get(url + "guides/introduction/").text
    assert requests.get(url + "site.json").status_code == 404
    assert requests.get(url, headers={"Host": "example.com"}).status_code >= 400
    assert "Choose another with --port" in starter.jolli(command, "--port", urlsplit(url).port, check=False).stderr
    starter.server.send_signal(signal.SIGTERM)
    starter.server.wait()
    assert not starter.sandbox.processes() and not list((starter.sandbox.folder / "tmp").iterdir())


def test_the_engine_ends_with_a_killed_preview(starter):
    starter.serve("dev")
    starter.server.kill()
    starter.server.wait()
    eventually(lambda: not starter.sandbox.processes())
