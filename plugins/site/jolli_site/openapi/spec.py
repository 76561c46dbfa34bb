"""Reading an OpenAPI 3.0 or 3.1 file, and following its references."""

import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

import msgspec
from msgspec import Struct, field

from jolli_server.errors import BadInput
from jolli_site import folder
from jolli_site.config import checked
from jolli_site.page import join

T = TypeVar("T")
Json = dict[str, Any]
METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")


class Media(Struct):
    schema: Any = None
    example: Any = None
    examples: Json = {}


class Parameter(Media):
    name: str = ""
    location: str = field(default="header", name="in")
    description: str | None = None
    required: bool = False
    deprecated: bool = False
    style: str = "form"
    explode: bool | None = None
    content: dict[str, Media] = {}

    def __post_init__(self) -> None:
        self.schema = self.schema or next((media.schema for media in self.content.values()), None)


class Message(Struct):
    """A request's body, or a response."""

    description: str | None = None
    required: bool = False
    content: dict[str, Media | None] = {}
    headers: Json = {}


class Server(Struct):
    url: str
    description: str | None = None
    variables: dict[str, Json] = {}


class Scheme(Parameter):
    type: str = ""
    scheme: str = "bearer"


class Operation(Struct, rename="camel"):
    operation_id: str = ""
    summary: str | None = None
    description: str | None = None
    tags: list[str] = []
    deprecated: bool = False
    parameters: list[Any] = []
    request_body: Any = None
    responses: Json = {}
    servers: list[Server] = []
    security: list[Json] | None = None


class Info(Struct):
    title: str = ""
    version: str | float = ""
    description: str | None = None


class Tag(Struct):
    name: str
    description: str | None = None


class Components(Struct, rename="camel"):
    security_schemes: Json = {}


class Document(Struct):
    info: Info
    servers: list[Server] = []
    tags: list[Tag] = []
    security: list[Json] = []
    paths: Json = {}
    webhooks: Json = {}
    components: Components = field(default_factory=Components)


class Endpoint(Struct):
    method: str
    path: str
    webhook: bool
    operation: Operation
    servers: list[Server]
    parameters: list[Parameter]
    body: Message | None
    responses: dict[str, Message]
    security: list[dict[str, Scheme]]
    """Any one of these sets of schemes will do."""


class Spec:
    def __init__(self, name: str, files: dict[str, Path]) -> None:
        self.name, self.files = name, files
        self.warnings: list[str] = []
        self._loaded: Json = {}

    def load(self, name: str) -> Any:
        if name not in self._loaded:
            text = folder.read(self.files[name])
            try:
                value = msgspec.json.decode(text) if name.lower().endswith(".json") else folder.parse_yaml(text, name)
            except (msgspec.DecodeError, RecursionError) as error:
                raise BadInput(f"{name} is not valid JSON: {error}.") from None
            self._loaded[name] = value
            _anchor_references(value, name)
        return self._loaded[name]

    def follow(self, value: Any) -> Json:
        """An object in place of a reference to it, with what stood beside the `$ref`. Anything else gives {}."""
        seen = set()
        while isinstance(value, dict) and isinstance(ref := value.get("$ref"), str) and ref not in seen:
            seen.add(ref)
            value = self._target(ref) | {key: inner for key, inner in value.items() if key != "$ref"}
        return value if isinstance(value, dict) else {}

    def read(self, value: Any, shape: type[T], where: str) -> T:
        return checked(self.follow(value), shape, self.name, where)

    def endpoints(self, document: Document) -> Iterator[Endpoint]:
        for group, paths in (("paths", document.paths), ("webhooks", document.webhooks)):
            for path, raw in paths.items():
                item = {} if path.startswith("x-") else self.follow(raw)
                shared = self.read(item, Operation, f"{group}.{path}")
                for method in filter(METHODS.__contains__, item):
                    where = f"{group}.{path}.{method}"
                    own = self.read(item[method], Operation, where)
                    given = [self.read(p, Parameter, f"{where}.parameters") for p in shared.parameters + own.parameters]
                    yield Endpoint(
                        method.upper(),
                        path,
                        group == "webhooks",
                        own,
                        own.servers or shared.servers or document.servers,
                        list({(each.name, each.location): each for each in given}.values()),
                        self.read(own.request_body, Message, f"{where}.requestBody") if own.request_body else None,
                        {
                            status: self.read(response, Message, f"{where}.responses.{status}")
                            for status, response in own.responses.items()
                            if not status.startswith("x-")
                        },
                        [
                            {name: self.scheme(document, name) for name in choice}
                            for choice in (document.security if own.security is None else own.security)
                        ],
                    )

    def scheme(self, document: Document, name: str) -> Scheme:
        return self.read(document.components.security_schemes.get(name), Scheme, f"components.securitySchemes.{name}")

    def _target(self, ref: str) -> Json:
        name, _, pointer = ref.partition("#")
        try:
            value = self.load(name)
            for step in pointer.split("/")[1:]:
                key = unquote(step).replace("~1", "/").replace("~0", "~")
                value = value[int(key) if isinstance(value, list) else key]
        except (LookupError, TypeError, ValueError):
            self.warnings.append(f"{self.name}: `$ref` {ref.removeprefix(self.name)} leads to nothing in the folder.")
            return {}
        return value if isinstance(value, dict) else {}


def _anchor_references(document: Any, name: str) -> None:
    """Make each `$ref` start at the content folder, so that it means the same wherever it is met."""
    waiting = [document]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            waiting += value.values()
            if isinstance(ref := value.get("$ref"), str) and "://" not in ref:
                file, _, pointer = ref.partition("#")
                value["$ref"] = f"{join(posixpath.dirname(name), unquote(file)) if file else name}#{pointer}"
