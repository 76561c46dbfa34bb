import json
import re

import pytest
import requests
from playwright.sync_api import expect

from support.sandbox import eventually

expect.set_options(timeout=30_000)
MARKUP = '<img src=x onerror="boom()"> & "co"'


def test_navigation_tabs_and_search_work_offline(starter, page):
    menu = {"label": "More", "items": [{"label": "Reference", "url": "/api/openapi"}]}
    starter.write({"site.json": json.dumps({"header": {"items": [menu]}})})
    page.goto(starter.serve("start"))
    page.get_by_role("button", name="More").click()
    page.get_by_role("link", name="Reference").click()
    page.locator(".endpoints").get_by_text("Create a note").click()
    page.locator(".tabbed-labels").get_by_text("Python").click()
    expect(page.locator("pre:visible").first).to_contain_text("import requests")
    page.locator(".md-nav--primary").get_by_role("link", name="Getting started").click()
    expect(page.locator("h1")).to_contain_text("Getting started")
    page.locator(".md-search__button").click()
    page.get_by_role("combobox").fill("greet")
    page.locator("a[href*='introduction/'][href*='#code']").click()
    expect(page).to_have_url(re.compile("guides/introduction/"))


def test_the_preview_follows_edits_and_outlives_mistakes(starter, page):
    url = starter.serve("dev")
    page.goto(url)
    starter.write({"index.md": "# Welcome\n\nEdited once"})
    expect(page.locator("article")).to_contain_text("Edited once")
    for width in (7, 11):
        image = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="9"/>'
        starter.write({"a.svg": image, "index.md": "# Welcome\n\n![](a.svg)"})
        expect(page.locator("article img")).to_have_js_property("naturalWidth", width)
    starter.write({"site.json": '{"title": 1}'})
    eventually(lambda: "`title`" in starter.errors.read_text())
    starter.write({"site.json": '{"title": "Renamed"}', "fresh.md": "# Fresh page"})
    expect(page.locator(".brand")).to_contain_text("Renamed")
    expect(page.locator(".md-nav--primary")).to_contain_text("Fresh page")
    (starter.root / "fresh.md").unlink()
    expect(page.locator(".md-nav--primary")).not_to_contain_text("Fresh page")
    eventually(lambda: requests.get(url + "fresh/").status_code == 404)


def test_text_stays_text_and_odd_names_are_reachable(docs, page):
    link = {"label": MARKUP, "href": "/ガイド"}
    footer = {"copyright": MARKUP, "columns": [{"title": MARKUP, "links": [link]}]}
    settings = {"title": MARKUP, "description": MARKUP, "nav": [link], "footer": footer, "favicon": "a b.svg"}
    docs.write(
        {
            "site.json": json.dumps(settings | {"theme": {"logoUrl": "a b.svg"}}),
            "a b.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>',
            "index.md": "[go](<ガイド/c%23 & 100%25.md>)",
            "ガイド/c# & 100%.md": f"---\ntitle: '{MARKUP}'\n---\n![](<../a b.svg>)\n\n## `{MARKUP}`",
        }
    )
    page.goto(docs.serve("start"))
    page.get_by_role("link", name="go", exact=True).click()
    page.locator(".site-menu a").click()
    page.locator(".md-nav--primary a.md-nav__link--active").first.click()
    for part in ["h1", ".brand", ".site-menu", ".md-copyright", ".md-nav--primary", ".md-sidebar--secondary"]:
        expect(page.locator(part)).to_contain_text(MARKUP)
    assert page.title() == f"{MARKUP} - {MARKUP}"
    page.wait_for_function("[...document.images].every(image => image.naturalWidth == 9)")
    assert requests.get(page.evaluate("document.querySelector('link[rel=icon]').href")).ok
    assert docs.errors.read_text() == ""


@pytest.mark.parametrize(
    ("theme", "scheme", "hue", "font"),
    [
        ({}, "default", "228", "Inter"),
        ({"pack": "atlas"}, "slate", "200", "Source Serif 4"),
        ({"pack": "default", "accentHue": 0, "defaultTheme": "dark"}, "slate", "0", "system-ui"),
    ],
)
def test_each_pack_fits_a_desktop_and_a_phone(starter, page, theme, scheme, hue, font):
    starter.write({"site.json": json.dumps({"theme": theme, "nav": [{"title": "Begin", "href": "/getting-started"}]})})
    page.goto(starter.serve("start") + "api-openapi/notes/createNote/")
    body = page.locator("body")
    expect(body).to_have_attribute("data-md-color-scheme", scheme)
    expect(body).to_have_css("font-family", re.compile(f'^"?{font}'))
    assert float(body.evaluate("body => getComputedStyle(body).getPropertyValue('--hue')")) == float(hue)
    page.locator("[title^='Switch to']:visible").click()
    expect(body).not_to_have_attribute("data-md-color-scheme", scheme)
    for width in (1400, 375):
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function("document.body.scrollWidth <= innerWidth")
    page.locator(".md-header__button").first.click()
    page.get_by_role("link", name="Begin").click()
    expect(page.locator("h1")).to_contain_text("Getting started")
