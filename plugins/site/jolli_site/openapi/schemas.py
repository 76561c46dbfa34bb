"""Schemas as tables of fields and as example values.

A named object inside another is a link to its own page. So recursion ends, and a site grows only as its file does.
"""

import json
import posixpath
import re
from typing import Any

from msgspec import Struct

from jolli_site.openapi.spec import Json, Media, Spec

MAX_DEPTH = 8
MAX_EXAMPLE_VALUES = 150
_LIMITS = ["default", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "pattern"]
_LIMITS += ["minLength", "maxLength", "minItems", "maxItems"]
_FLAGS = {"deprecated": "deprecated", "readOnly": "read-only", "writeOnly": "write-only", "nullable": "nullable"}
_FORMATS = {
    "date": "2025-01-31",
    "date-time": "2025-01-31T12:00:00Z",
    "email": "user@example.com",
    "uri": "https://example.com",
    "uuid": "3f2b8c1e-5d47-4a09-9c6e-7b1d2e8f4a60",
}


class Field(Struct):
    name: str
    type: str = ""
    description: str = ""
    flags: list[str] = []
    facts: dict[str, list[str]] = {}
    fields: list["Field"] = []
    named: str = ""
    """The reference of the schema that this one is, or is a list of, if that has a page."""


class Schemas:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self._merged: dict[int, tuple[Any, Json]] = {}

    def field(self, name: str, raw: Any, depth: int = 0) -> Field:
        schema = self.merged(raw)
        kinds = _kinds(schema)
        choices = _choices(schema)
        made = Field(name, " or ".join(kinds) or ("one of" if choices else "any"), str(schema.get("description") or ""))
        made.type += f" ({schema['format']})" if "format" in schema else ""
        made.flags = [word for key, word in _FLAGS.items() if schema.get(key) is True]
        allowed = [schema["const"]] if "const" in schema else _list(schema.get("enum"))
        made.facts = {"allowed": [text(value) for value in allowed]} if allowed else {}
        made.facts |= {re.sub("([A-Z])", r" \1", key).lower(): [text(schema[key])] for key in _LIMITS if key in schema}
        ref = _reference(raw)
        if depth and ref and (choices or {"object", "array"} & set(kinds)):
            made.named, made.type = ref, ""
        elif depth >= MAX_DEPTH:
            made.flags.append("deeper fields not shown")
        elif "array" in kinds:
            item = self.field("", schema.get("items"), depth + 1)
            if not depth and item.named:
                item.fields = self._fields(self.merged(schema["items"]), 1)
            made.type = made.type.replace("array", f"array of {item.type}".strip())
            made.named, made.fields, made.facts = item.named, item.fields, item.facts | made.facts
        else:
            made.fields = self._fields(schema, depth + 1)
            if not kinds and choices and all(each == Field(each.name, each.type) for each in made.fields):
                made.type, made.fields = " or ".join(each.type for each in made.fields), []
        return made

    def example(self, media: Media, *, sending: bool) -> Any:
        given = [media.example, *(self.spec.follow(each).get("value") for each in media.examples.values())]
        for value in given:
            if value is not None:
                return value
        return self._example(media.schema, "readOnly" if sending else "writeOnly", (), [MAX_EXAMPLE_VALUES])

    def merged(self, raw: Any) -> Json:
        """A schema with its `allOf` folded in."""
        if id(raw) not in self._merged:
            # Held so that its id stays its own, and entered early so that a circle ends.
            self._merged[id(raw)] = raw, {}
            own = self.spec.follow(raw)
            parts = [*map(self.merged, _list(own.get("allOf"))), own]
            schema = {key: value for part in parts for key, value in part.items()}
            schema["properties"] = {k: v for part in parts for k, v in _dict(part.get("properties")).items()}
            schema["required"] = list({str(name): 0 for part in parts for name in _list(part.get("required"))})
            self._merged[id(raw)] = raw, schema
        return self._merged[id(raw)][1]

    def _fields(self, schema: Json, depth: int) -> list[Field]:
        fields = [self.field(name, inner, depth) for name, inner in schema.get("properties", {}).items()]
        required = set(schema.get("required", []))
        for each in fields:
            each.flags[:0] = ["required"] * (each.name in required)
        if _dict(schema.get("additionalProperties")):
            fields.append(self.field("(any name)", schema["additionalProperties"], depth))
        for number, choice in enumerate(_choices(schema), 1):
            fields.append(self.field(str(self.merged(choice).get("title") or f"Option {number}"), choice, depth))
        return fields

    def _example(self, raw: Any, skip: str, inside: tuple[str, ...], budget: list[int]) -> Any:
        schema, ref = self.merged(raw), _reference(raw)
        budget[0] -= 1
        for key in ("example", "const", "examples", "default", "enum"):
            for value in _list(schema.get(key)) if key in ("examples", "enum") else [schema.get(key)]:
                if value is not None:
                    return value
        kind = next((kind for kind in _kinds(schema) if kind != "null"), "")
        stop = (ref and ref in inside) or len(inside) >= MAX_DEPTH or budget[0] < 0
        inside = (*inside, ref)
        if kind == "array":
            again = stop or (_reference(schema.get("items")) or None) in inside
            return [] if again else [self._example(schema.get("items"), skip, inside, budget)]
        choices = [] if stop else _choices(schema)
        chosen = self._example(choices[0], skip, inside, budget) if choices else None
        if kind == "object":
            return _dict(chosen) | {
                name: self._example(inner, skip, inside, budget)
                for name, inner in ({} if stop else schema["properties"]).items()
                if not self.merged(inner).get(skip)
                and (name in schema["required"] or (_reference(inner) or None) not in inside)
            }
        if kind in ("integer", "number"):
            return schema.get("minimum", 1)
        return {"boolean": True, "string": _FORMATS.get(str(schema.get("format")), "string")}.get(kind, chosen)


def title(ref: str) -> str:
    file, _, pointer = ref.partition("#")
    return posixpath.basename(pointer) or posixpath.splitext(posixpath.basename(file))[0]


def text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _reference(raw: Any) -> str:
    """Its `$ref`, also where 3.0 makes authors wrap one in `allOf` to give it a description."""
    if len(parts := _list(_dict(raw).get("allOf"))) == 1 and "properties" not in raw:
        raw = parts[0]
    return str(_dict(raw).get("$ref", ""))


def _kinds(schema: Json) -> list[str]:
    kind = schema.get("type") or ("object" if schema.get("properties") else "array" if "items" in schema else [])
    return [str(each) for each in (kind if isinstance(kind, list) else [kind])]


def _choices(schema: Json) -> list[Any]:
    return _list(schema.get("oneOf") or schema.get("anyOf"))


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _dict(value: Any) -> Json:
    return value if isinstance(value, dict) else {}
