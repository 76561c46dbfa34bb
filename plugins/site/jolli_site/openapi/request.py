"""An example request for an endpoint, in no language yet."""

import re
import string
from typing import Any
from urllib.parse import quote, urlencode

from msgspec import Struct

from jolli_site.openapi.schemas import Schemas, text
from jolli_site.openapi.spec import Endpoint, Media, Parameter, Server

UNKNOWN_HOST = "https://api.example.com"


class Request(Struct):
    method: str
    url: str
    headers: dict[str, str]
    json: Any = None
    text: str | None = None
    form: list[tuple[str, str | None]] = []
    """Multipart fields. None stands for a file."""


def example(endpoint: Endpoint, schemas: Schemas) -> Request:
    path = endpoint.path
    pairs: dict[str, list[tuple[str, str]]] = {"query": [], "header": [], "cookie": []}
    for parameter in endpoint.parameters:
        value = schemas.example(parameter, sending=True)
        value = parameter.name if value in (None, "string") else value
        if parameter.location == "path":
            path = path.replace(f"{{{parameter.name}}}", quote(_joined(value), safe=","))
        elif parameter.location in pairs and (
            parameter.required or parameter.example is not None or parameter.examples
        ):
            single = [(parameter.name, _joined(value))]
            pairs[parameter.location] += _query(parameter, value) if parameter.location == "query" else single
    for scheme in next(iter(endpoint.security), {}).values():
        if scheme.type == "apiKey":
            pairs.get(scheme.location, []).append((scheme.name, "YOUR_API_KEY"))
        elif scheme.type != "mutualTLS":
            secret = "YOUR_CREDENTIALS" if scheme.scheme.lower() == "basic" else "YOUR_TOKEN"
            pairs["header"].append(("Authorization", f"{scheme.scheme.capitalize()} {secret}"))
    url = quote(address(next(iter(endpoint.servers), Server(""))) + path.partition("#")[0], safe="%/:@!$&'()*+,;=?")
    if pairs["query"]:
        url += ("&" if "?" in url else "?") + urlencode(pairs["query"], quote_via=quote)
    if pairs["cookie"]:
        pairs["header"].append(
            ("Cookie", "; ".join(f"{quote(name)}={quote(value)}" for name, value in pairs["cookie"]))
        )
    request = Request(endpoint.method, url, {})
    if endpoint.body and endpoint.body.content and endpoint.method not in ("GET", "HEAD"):
        kind = min(endpoint.body.content, key=lambda kind: "json" not in kind)
        _add_body(request, kind, endpoint.body.content[kind] or Media(), schemas)
        pairs["header"] += [] if request.form else [("Content-Type", kind)]
    request.headers = {quote(name): quote(value.strip(), string.punctuation + " ") for name, value in pairs["header"]}
    return request


def address(server: Server) -> str:
    url = re.sub(
        r"\{([^{}]*)\}", lambda name: text(server.variables.get(name[1], {}).get("default", name[1])), server.url
    )
    if not re.match(r"(?i)https?://", url):
        url = "https:" + url if url.startswith("//") else f"{UNKNOWN_HOST}/{url.lstrip('./')}"
    return url.rstrip("/")


def _add_body(request: Request, kind: str, media: Media, schemas: Schemas) -> None:
    value = schemas.example(media, sending=True)
    if "json" in kind:
        request.json = {} if value is None else value
    elif kind.startswith("multipart/form-data") and isinstance(value, dict):
        fields = schemas.merged(media.schema).get("properties", {})
        for name, inner in value.items():
            schema = schemas.merged(fields.get(name))
            schema = schemas.merged(schema["items"]) if "items" in schema else schema
            is_file = schema.get("format") == "binary" or "contentMediaType" in schema
            request.form.append((name, None if is_file else text(inner)))
    elif "urlencoded" in kind and isinstance(value, dict):
        styles = {name: "deepObject" if isinstance(inner, dict) else "form" for name, inner in value.items()}
        pairs = [pair for name in value for pair in _query(Parameter(name=name, style=styles[name]), value[name])]
        request.text = urlencode(pairs)
    else:
        request.text = "" if value is None else text(value)


def _query(parameter: Parameter, value: Any) -> list[tuple[str, str]]:
    name, style = parameter.name, parameter.style
    if parameter.content:
        return [(name, text(value))]
    if isinstance(value, dict) and style == "deepObject":
        return [(f"{name}[{key}]", text(inner)) for key, inner in value.items()]
    if isinstance(value, dict | list) and (style == "form" if parameter.explode is None else parameter.explode):
        items = value.items() if isinstance(value, dict) else [(name, inner) for inner in value]
        return [(key, text(inner)) for key, inner in items]
    return [(name, _joined(value, {"spaceDelimited": " ", "pipeDelimited": "|"}.get(style, ",")))]


def _joined(value: Any, between: str = ",") -> str:
    if isinstance(value, dict):
        value = [part for pair in value.items() for part in pair]
    return between.join(map(text, value)) if isinstance(value, list) else text(value)
