"""site.json as the engine's settings, and as values for the templates in theme/."""

from html import escape
from typing import Any

from msgspec.structs import asdict

from jolli_site.config import Config, Link
from jolli_site.links import Links

PACKS = {
    "forge": (228, "light", "inter"),
    "atlas": (200, "dark", "source-serif"),
    "default": (212, "system", ""),
}
FONTS = {
    "inter": "Inter",
    "space-grotesk": "Space Grotesk",
    "ibm-plex": "IBM Plex Sans",
    "source-sans": "Source Sans 3",
    "source-serif": "Source Serif 4",
}
FEATURES = ["content.code.copy", "content.tabs.link", "navigation.footer", "navigation.indexes", "navigation.prune"]


def project(config: Config, links: Links) -> dict[str, Any]:
    theme, footer = config.theme, config.footer
    hue, mode, font = PACKS[theme.pack]
    font = theme.font_family or font

    def menu(items: list[Link], field: str) -> list[dict[str, Any]]:
        lines = [
            {"label": item.label, "url": links.setting(item.href, field), "menu": menu(item.items, field)}
            for item in items
        ]
        return [line for line in lines if line["url"] or line["menu"]]

    social = {
        name: links.setting(url, f"footer.socialLinks.{name}") for name, url in asdict(footer.social_links).items()
    }
    return {
        "site_name": escape(config.title),
        "site_description": config.description,
        "markdown_extensions": ["jolli_site.passthrough"],
        "validation": False,
        "extra_css": ["assets/site.css"],
        "theme": {
            "custom_dir": "theme",
            "font": False,
            "features": FEATURES + ["navigation.path"] * (theme.pack != "atlas"),
            "favicon": escape(links.setting(config.favicon or theme.favicon, "favicon")) or "assets/favicon.svg",
            "palette": _palette(theme.default_theme or mode),
        },
        "extra": {
            "title": config.title,
            "pack": theme.pack,
            "hue": next(each for each in (theme.primary_hue, theme.accent_hue, hue) if each is not None),
            "font": FONTS.get(font, "system-ui"),
            "serif": font == "source-serif",
            "fetch_font": bool(theme.font_family),
            "logo": links.setting(theme.logo_url, "theme.logoUrl"),
            "dark_logo": links.setting(theme.logo_url_dark, "theme.logoUrlDark"),
            "header": menu(config.header.items, "header") or menu(config.nav, "nav"),
            "columns": [{"title": each.title, "menu": menu(each.links, "footer")} for each in footer.columns],
            "copyright": footer.copyright,
            "profiles": [{"name": name, "url": url} for name, url in social.items() if url],
        },
    }


def _palette(mode: str) -> list[dict[str, Any]]:
    schemes = [("light", "default", "moon", "dark"), ("dark", "slate", "sun", "light")]
    return [
        {
            "scheme": scheme,
            "primary": "custom",
            "accent": "custom",
            "toggle": {"icon": f"lucide/{icon}", "name": f"Switch to {other} mode"},
        }
        | ({"media": f"(prefers-color-scheme: {name})"} if mode == "system" else {})
        for name, scheme, icon, other in (reversed(schemes) if mode == "dark" else schemes)
    ]
