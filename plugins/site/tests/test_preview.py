"""`jolli dev`. Each check waits for the state that it wants, since a save may be seen half done."""

import json
import os
import re
from urllib.parse import unquote

import pytest
import requests

from jolli_site import engine
from jolli_site.preview import Preview
from support.sandbox import eventually

SECTIONS = {f"{place}.md": "" for place in ["a/1", "a/2", "a/b/1", "a/b/2", "a/b/3", "c/index", "c/1", "c/2", "c/3"]}


@pytest.fixture
def previewed(starter):
    """A preview in this process, and the pages that each of its builds was given."""
    builds = []

    class Noting:
        def built(self, files):
            builds.append({name.removeprefix("docs/") for name in files} - {"mkdocs.yml", "index.md"})
            return real.built(files)

    with engine.running(starter.sandbox.env, verbose=False) as real:
        yield Preview(starter.made(SECTIONS).site, Noting(), Noting()), builds


def indexed(data):
    return sorted(json.loads(data)["items"], key=lambda item: item["location"])


def test_it_shows_what_a_build_gives(starter, previewed):
    preview, _ = previewed
    away = {"label": "Away", "href": "https://example.com/README.md"}
    sidebar = {"/": {"x": away, "hidden": {"hidden": True}}, "/c": {"1": "", "2": "", "3": "", "y": away}}
    edits = {"c/1.md": "# Retitled", "ガイド/a b.md": "[x](../c/index.md) ![](../i.svg)", "hidden.md": "", "i.svg": "x"}
    preview.get("search.json")
    (starter.root / "a/2.md").unlink()
    preview.show(starter.made(edits | {"site.json": json.dumps({"sidebar": sidebar})}).site)
    starter.jolli("build", "-o", "../out")
    out = starter.sandbox.folder / "out"
    for file in out.rglob("*.html"):
        shown = preview.get(file.relative_to(out).as_posix()).body.decode().rpartition("<script data-version")[0]
        assert unquote(shown).split() == unquote(file.read_text()).split(), file
    assert indexed(preview.get("search.json").body) == indexed((out / "search.json").read_bytes())
    assert preview.get("i.svg").read_text() == "x" and not preview.get("a/2/index.html")


def test_an_edit_builds_one_page_and_reloads_no_other(starter, previewed):
    preview, builds = previewed
    names = ["a/1/index.html", "c/2/index.html", "search.json"]
    before = [preview.get(name) for name in names]
    builds.clear()
    preview.show(starter.made({"a/1.md": "Walrus"}).site)
    for _ in range(2):
        assert b"Walrus" in preview.get(names[0]).body and b"Walrus" in preview.get("search.json").body
    assert builds == [{"a/1.md"}] * 2
    assert [preview.get(name).version == old.version for name, old in zip(names[:2], before, strict=False)] == [0, 1]


def test_it_follows_every_kind_of_change(starter):
    url, root = starter.serve("dev"), starter.root

    def shows(path, text, status=200):
        eventually(lambda: (reply := requests.get(url + path)).status_code == status and re.search(text, reply.text))

    starter.write({"getting-started.md": "# First steps"})
    shows("", "First steps")
    starter.write({"new/deep/page.md": "# Fresh\n\nwalrus"})
    shows("new/deep/page", "walrus")
    (root / "new").rename(root / "moved")
    shows("new/deep/page/", "Moved", 404)
    shows("search.json", '"moved/deep/page/')
    starter.write({"moved/deep/page.md": "narwhal"})
    shows("moved/deep/page/", "narwhal")
    (root / "moved/deep/page.md").unlink()
    shows("search.json", r"\A(?!.*(walrus|narwhal))")
    spec = root / "api/openapi.yaml"
    spec.write_text(spec.read_text().replace("Create a note", "Jot one down"))
    shows("api-openapi/", "Jot one down")

    for number, spare in enumerate([".index.md.swp", "index.md___jb_tmp___", "../outside.md"]):
        starter.write({spare: f"Replaced {number}"})
        os.replace(root / spare, root / "index.md")
        shows("", f"Replaced {number}")
    (root / "index.md").rename(root / "index.md~")
    starter.write({"index.md": "Written anew"})
    shows("", "Written anew")

    for name, wrong, right in [
        ("site.json", '{"title": }', '{"title": "Mended"}'),
        ("guides/introduction.md", "---\ndraft: perhaps\n---\n", "# Mended page"),
        ("api/openapi.yaml", "openapi: 3.1.0\ninfo: [", "openapi: 3.1.0\ninfo: {title: Mended API}"),
    ]:
        starter.write({name: wrong})
        eventually(lambda name=name: re.search(f"Error: .*{name}", starter.errors.read_text()))
        assert "Written anew" in requests.get(url).text
        starter.write({name: right})
        shows("guides/introduction/", re.search(r"Mended[\w ]*", right)[0])
    eventually(lambda: starter.errors.read_text().endswith("up to date again.\n"))
