import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jolli_server.errors import BadInput
from jolli_site import mdx, render


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"title": 3}, "`title`: Expected `str`"),
        ({"theme": {"pack": "neon"}}, "`theme.pack`: Invalid enum value 'neon'. Use one of: forge, atlas, default."),
        ({"theme": {"accentHue": 400}}, "`theme.accentHue`"),
        ({"nav": [{"label": "A", "href": "/"}, {"href": "/"}]}, "`nav[1]`: Expected a `label`"),
        ({"sidebar": {"/": {"a": {"items": {"b": 1}}}}}, "`sidebar./.a.items.b`"),
        ({"pathMappings": {"a": "../up"}}, "`pathMappings.a`"),
        ({"pathMappings": {"a": 1}}, "`pathMappings.a`"),
        ({"sidebar": {"/": {"index": "\ud83d"}}}, "\\ud83d"),
    ],
)
def test_a_mistake_names_its_field(docs, settings, named):
    with pytest.raises(BadInput) as error:
        docs.made({"site.json": json.dumps(settings), "index.md": "Hi"})
    assert named in str(error.value)


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a name")
def test_a_file_whose_name_is_not_utf8_is_named_and_left_out(docs):
    docs.made({"index.md": "Hi", "caf\udce9.md": "Hi"})
    assert docs.site.warnings == ["caf?.md: not published, as its name is not UTF-8."]
    assert set(docs.site.whole()) == {"mkdocs.yml", "docs/index.md"}


def test_files_as_windows_saves_them_and_misspelt_settings(docs):
    docs.made(
        {
            "site.json": '\ufeff{\r\n// note\r\n"title": "Café", "theme": {"hue": 3},\r\n}',
            "index.md": "\ufeff---\r\ntitle: No\r\n---\r\n:::note\r\nHi\r\n:::\r\n",
        }
    )
    assert docs.project["site_name"] == "Café"
    assert "<h1>No</h1>" in docs.html("index") and "admonition note" in docs.html("index")
    assert docs.site.warnings == ["site.json: `theme.hue` is not a setting, and is ignored."]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"a.md": "---\ntitle: a: b\n---\n"}, "a.md is not valid YAML"),
        ({"a.md": "---\nsidebar_position: first\n---\n"}, "a.md: `sidebar_position`"),
        ({"a.md": "---\na: &a [*a]\n---\n"}, "holds itself"),
        ({"a.md": b"caf\xe9"}, "a.md is not UTF-8"),
        ({"a.md": "", "a/index.md": ""}, "would both be the page /a"),
        ({"a.mdx": "import A from './a.mdx'\n\n<A />"}, "in a circle"),
        ({"a.txt": ""}, "no Markdown or OpenAPI"),
    ],
)
def test_bad_content_names_its_file(docs, files, said):
    with pytest.raises(BadInput, match=said):
        docs.made(files)


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", " JaVa\tScript:alert(1)", "data:text/html,alert", "vbscript:alert"]
)
def test_unsafe_schemes_are_dropped_everywhere(docs, url):
    link = {"label": "x", "href": url}
    settings = {
        "header": {"items": [{"label": "menu", "items": [link]}]},
        "footer": {"columns": [{"links": [link]}], "socialLinks": {"github": url}},
        "sidebar": {"/": {"x": link}},
        "theme": {"logoUrl": url, "favicon": url},
    }
    docs.made({"site.json": json.dumps(settings), "index.md": f"<a href=\"{url}\">x</a> <iframe SRC='{url}'></iframe>"})
    assert "alert" not in docs.site.whole()["mkdocs.yml"]
    assert "<a>x</a> <iframe></iframe>" in docs.html("index")
    assert len(docs.site.warnings) == 7 and all("unsafe scheme" in line for line in docs.site.warnings)


def test_only_content_and_linked_files_are_published(docs):
    docs.write({"../secret.md": "outside", "../secret.png": "x", ".env": "x", ".git/a.md": "x", "skip/a.md": "x"})
    (docs.root / "out.md").symlink_to("../secret.md")
    (docs.root / "env.png").symlink_to(".env")
    (docs.root / "up").symlink_to("..")
    (docs.root / "same.md").symlink_to("index.md")
    docs.made(
        {
            "site.json": '{"exclude": ["skip"], "favicon": "../secret.png"}',
            "index.md": "[a](../secret.md) [b](.env) ![c](../secret.png) [d](guide.pdf) [e](up/secret.png)",
            "guide.pdf": "x",
            "keys.txt": "x",
            "logo.png": "x",
            "_part.md": "x",
            "later.md": "---\ndraft: true\n---\n",
            "node_modules/a/README.md": "x",
            "escape.md": "---\nslug: ../../.outside\n---\n",
        }
    )
    assert docs.published == {"index.md", "same.md", "guide.pdf", "logo.png", "outside.md"}
    assert "secret" not in docs.html("index")
    assert sum("not published" in line for line in docs.site.warnings) == 3


def test_links_follow_mappings_and_slugs_and_broken_ones_are_reported(docs):
    docs.made(
        {
            "site.json": '{"pathMappings": {"sql": "ref/sql"}}',
            "intro.md": "---\nslug: /\n---\n"
            "[a](sql/join.md#left-join) [b](/ref/sql/join) [c](sql/join.md#no) [d](gone.md)",
            "sql/join.md": "## Left `join`\n[home](../intro.md) ![](img/a%20b.png) ![](no.png) `[x](code.md)`",
            "img/a b.png": "x",
        }
    )
    assert '<a href="ref/sql/join.md#left-join">a</a> <a href="ref/sql/join.md">b</a>' in docs.html("index")
    for expected in ['href="../../index.md"', 'src="../../img/a%20b.png"', 'src="../../assets/missing.svg"']:
        assert expected in docs.html("ref/sql/join")
    assert docs.site.warnings == [
        "intro.md: broken link to sql/join.md#no: there is no such heading.",
        "intro.md: broken link to gone.md.",
        "sql/join.md: broken link to no.png.",
    ]


def test_the_sidebar_has_what_is_listed_and_then_the_rest(docs):
    sidebar = {
        "/": {"z": "Last first", "Group": {"items": {"g/b": ""}}, "h": {"hidden": True}, "typo": "", "g": "Guides"},
        "/g": {"out": {"title": "Out", "href": "https://example.com"}},
    }
    files = dict.fromkeys(["README.md", "z.md", "h.md", "g/b.md", "g/p10.md", "g/p9.md"], "")
    docs.made(
        files | {"g/y.md": "---\nsidebar_position: 1\n---\n# A & B", "site.json": json.dumps({"sidebar": sidebar})}
    )
    assert docs.project["nav"] == [
        {"Home": "index.md"},
        {"Last first": "z.md"},
        {"Group": [{"B": "g/b.md"}]},
        {"Guides": [{"Out": "https://example.com"}, {"A & B": "g/y.md"}, {"P9": "g/p9.md"}, {"P10": "g/p10.md"}]},
    ]
    assert "h.md" in docs.published and "typo" in docs.site.warnings[0]


def test_a_long_folder_is_folded_and_a_missing_home_is_made(docs):
    nav = docs.made({f"p{n}.md": "" for n in range(120)}).project["nav"]
    assert [next(iter(line)) for line in nav] == ["Home", "P0 – P49", "P50 – P99", "P100 – P119"]
    assert '<a href="p0.md">' in docs.html("index") and not docs.site.warnings


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- a\n  - b", "<li>a\n<ul>"),
        ("> [!CAUTION]\n> x", '<div class="admonition warning">\n<p class="admonition-title">Caution'),
        ('!!! tip "Hint"\n    x', '<p class="admonition-title">Hint'),
        (":::tip[A `b`]\n```\n:::\n```\n:::", "A <code>b</code></p>"),
        ("- :::note\n  open\n- next", "</div>\n</li>"),
        (":::tab A\n:::note\nx\n:::\n:::\n\n:::tab B\ny\n:::", 'data-tabs="1:2"'),
        ("```py {2}\na\nimport b\n```", '<span class="hll"><span class="kn">import'),
        ("## A {#b}\n## Über uns\n## Über uns", 'id="b">A</h2>\n<h2 id="über-uns">Über uns</h2>\n<h2 id="über-uns-1"'),
        ("setup.py <!-- private --> `<!-- a -->`", "<p>setup.py  <code>&lt;!-- a --&gt;</code>"),
    ],
)
def test_markdown(text, expected):
    assert expected in render.page(text)


@given(st.lists(st.sampled_from([":::", ":::tab A", ":::note", "> :::tab B", "- :::tip", "  :::", "", "x", "```"])))
def test_boxes_always_balance(lines):
    html = render.page("\n".join(lines))
    assert html.count("<div") == html.count("</div>")


MDX = """import Tabs from '@theme/Tabs';
import Part from './parts/_part.mdx';
import {
  Chart,
} from '../chart';

export const year = () => {

  return 2000;
};

import duties are due {year()}, `{kept}` and <Badge on={() => a > b}>new</Badge>. {/* note */}

<Tabs values={[{label: 'Apple', value: 'a'}]}>
  <TabItem value="a">
    ```jsx
    import A from 'a';
    <A b={1} />
    ```
  </TabItem>
  <TabItem value="b" label="Pear">Green</TabItem>
</Tabs>

<Chart data={{a: "}"}} />
<img src={require('./a.png').default} className="wide" style={{top: 0}} />

<Part />
"""


def test_mdx_keeps_what_markdown_can_say_and_names_the_rest(docs):
    html = docs.made({"index.mdx": MDX, "parts/_part.mdx": "Shared ![](../a.png)", "a.png": "x"}).html("index")
    assert "import duties are due , <code>{kept}</code> and new." in html
    assert "Apple</label>" in html and "Pear</label>" in html and 'data-tabs="1:2"' in html
    assert "import A from 'a';\n<A b={1} />" in render.plain(html)
    assert '<img class="wide" src="a.png">' in html and 'Shared <img src="a.png"' in html
    assert "2000" not in html and "note" not in html
    assert docs.site.warnings == ["index.mdx: left out of the MDX: export year, {year()}, <Badge>, <Chart>, style={…}."]


@given(
    st.lists(st.sampled_from(["<A", "<b ", "</A>", ">", "/>", "{", "}", "`", "\n", "x=", '"', "import a from ", "<>"]))
)
def test_any_mdx_leaves_the_code_before_it_alone(pieces):
    code = "```js\nimport a from 'a'\n<A>{b}</A>\n```\n\n"
    assert mdx.reduce(code + "".join(pieces))[0].startswith(code)
