"""One API's pages: an overview, and one for each tag, endpoint and named schema."""

import itertools
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from jolli_server.errors import BadInput
from jolli_site import render
from jolli_site.config import humanised
from jolli_site.openapi import request, samples, schemas
from jolli_site.openapi.spec import Document, Endpoint, Media, Message, Parameter, Spec
from jolli_site.page import Page

MAX_HIGHLIGHTED = 4000
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("jolli_site", "openapi"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters["markdown"] = lambda text: Markup(render.foreign(text or ""))


def pages(name: str, files: dict[str, Path], taken: set[str], warnings: list[str]) -> list[Page]:
    spec = Spec(name, files)
    raw = spec.load(name)
    if not isinstance(raw, dict) or "info" not in raw or not (version := raw.get("openapi") or raw.get("swagger")):
        return []
    if not str(version).startswith("3."):
        warnings.append(f"{name}: left out, as it is version {version} and only OpenAPI 3 is read.")
        return []
    try:
        made = _Reference(spec, _unique(f"api-{Path(name).stem}", taken)).pages()
    except RecursionError:
        raise BadInput(f"{name} nests its schemas or examples too deeply.") from None
    warnings += spec.warnings
    return made


class _Reference:
    def __init__(self, spec: Spec, root: str) -> None:
        self.spec, self.root, self.schemas = spec, root, schemas.Schemas(spec)
        self.document = spec.read(spec.load(spec.name), Document, "")
        self.taken = {f"{root}/schemas", f"{root}/index"}
        self.places: dict[str, str] = {}
        self.waiting: list[str] = []
        self.order = itertools.count()
        self.html: Any = _TEMPLATES.get_template("pages.html").make_module({"api": self})

    def pages(self) -> list[Page]:
        about = {tag.name: tag.description for tag in self.document.tags}
        tagged: dict[str, list[Endpoint]] = defaultdict(list, {name: [] for name in about})
        for endpoint in self.spec.endpoints(self.document):
            tagged[next(iter(endpoint.operation.tags), "webhooks" if endpoint.webhook else "default")].append(endpoint)
        made, groups = [], []
        for tag, endpoints in tagged.items():
            if not endpoints:
                continue
            folder, label = _unique(tag, self.taken, self.root), humanised(tag)
            self.taken.add(f"{folder.lower()}/index")
            rows = [(self._place(each, folder), _title(each), each) for each in endpoints]
            groups.append((folder, label, rows))
            made.append(self._page(f"{folder}/index", label, self.html.tag(label, about.get(tag), rows)))
            made += [self._page(place, title, self.html.endpoint(title, each)) for place, title, each in rows]
        # A schema's page may link to more schemas, which lengthens this list.
        for ref in self.waiting:
            html = self.html.schema(schemas.title(ref), self.schemas.field("", {"$ref": ref}))
            made.append(Page(self.spec.name, self.places[ref], schemas.title(ref), str(html), listed=False))
        if self.places:
            named = sorted((schemas.title(ref), place) for ref, place in self.places.items())
            made.append(self._page(f"{self.root}/schemas/index", "Schemas", self.html.schemas(named)))
        title = self.document.info.title or humanised(self.root)
        schemes = {name: self.spec.scheme(self.document, name) for name in self.document.components.security_schemes}
        overview = self.html.overview(title, self.document, schemes, groups)
        return [Page(self.spec.name, f"{self.root}/index", title, str(overview)), *made]

    def link(self, ref: str) -> tuple[str, str]:
        """A named schema's title, and the page that it will get."""
        if ref not in self.places:
            self.taken.add(f"{self.root}/schemas/index")
            self.places[ref] = _unique(schemas.title(ref), self.taken, f"{self.root}/schemas")
            self.waiting.append(ref)
        return schemas.title(ref), self.places[ref]

    def parameter(self, parameter: Parameter, name: str = "") -> schemas.Field:
        made = self.schemas.field(name or parameter.name, parameter.schema, 1)
        made.description = parameter.description or made.description
        made.flags[:0] = ["required"] * parameter.required + ["deprecated"] * parameter.deprecated
        return made

    def headers(self, message: Message) -> list[schemas.Field]:
        return [self.parameter(self.spec.read(raw, Parameter, name), name) for name, raw in message.headers.items()]

    def samples(self, endpoint: Endpoint) -> Markup:
        made = samples.every(request.example(endpoint, self.schemas))
        return Markup(render.tabs([(label, _code(source, language)) for label, language, source in made]))

    def example(self, kind: str, media: Media) -> Markup:
        value = self.schemas.example(media, sending=False)
        return Markup(_code(samples.literal(value), "json") if "json" in kind and value is not None else "")

    def _place(self, endpoint: Endpoint, folder: str) -> str:
        return _unique(
            endpoint.operation.operation_id or f"{endpoint.method.lower()} {endpoint.path}", self.taken, folder
        )

    def _page(self, place: str, title: str, html: str) -> Page:
        return Page(self.spec.name, place, title, str(html), position=next(self.order))


def _title(endpoint: Endpoint) -> str:
    return endpoint.operation.summary or f"{endpoint.method} {endpoint.path}"


def _code(source: str, language: str) -> str:
    return render.code(source, language if len(source) <= MAX_HIGHLIGHTED else "text")


def _unique(name: str, taken: set[str], folder: str = "") -> str:
    stem = (folder and folder + "/") + (re.sub(r"\W+", "-", name).strip("-")[:80] or "unnamed")
    place = next(each for n in itertools.count(1) if (each := stem + f"-{n}" * (n > 1)).lower() not in taken)
    taken.add(place.lower())
    return place
