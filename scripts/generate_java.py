"""The JetBrains plugin's protocol types: the methods that its sources call, and the fields that they name."""

import re
from pathlib import Path
from typing import Any

import shapes
from msgspec import inspect as mi

from jolli_server import errors
from jolli_server.methods.registry import methods

CORE = Path(__file__).resolve().parents[1] / "editors/jetbrains/src/main/java/jolli/core"
HEAD = """// Written by scripts/generate.py from the server's code. Do not edit.
package jolli.core;

import java.util.List;
import java.util.Map;

/** A field that the server leaves out is null, zero or false. */
final class Protocol {"""
SCALARS = {"boolean": "Boolean", "integer": "Integer", "number": "Double", "string": "String", "any": "Object"}
PRIMITIVES = {"Boolean": "boolean", "Integer": "int", "Double": "double"}


def outputs() -> dict[Path, str]:
    source = "".join(path.read_text("utf-8") for path in CORE.glob("*.java") if path.stem != "Protocol")
    named = set(re.findall(r"\.(\w+)\(", source) + re.findall(r"::(\w+)", source))
    called = sorted(set(re.findall(r"\bProtocol\s*\.([a-z][A-Za-z]*)_?\(", source)))
    calls = {name: methods()[f"jolli/{name}"] for name in called}
    roots = {name: mi.multi_type_info([method.params, method.result]) for name, method in calls.items()}
    names = shapes.unique_names(list(shapes.reachable(*(root for pair in roots.values() for root in pair))))
    writer = _Writer(names, named)
    codes = [
        f"  static final int {re.sub('(?<=.)(?=[A-Z])', '_', error.__name__).upper()} = {error.code};"
        for error in (errors.BadInput, errors.Cancelled, errors.JolliError)
    ]
    blocks = [writer.call(name, *pair) for name, pair in roots.items()]
    blocks += [writer.types[name] for name in sorted(writer.types)]
    return {CORE / "Protocol.java": "\n\n".join(["\n".join([HEAD, *codes]), *blocks]) + "\n}\n"}


class _Writer:
    def __init__(self, names: dict[Any, str], named: set[str]) -> None:
        self.names, self.named = names, named
        self.types: dict[str, str] = {}

    def call(self, method: str, params: shapes.Named, result: mi.Type) -> str:
        """A function that takes the required params, and returns a request with a setter for each of the others."""
        name, returned = f"{method[0].upper()}{method[1:]}Request", self.spelled(result)
        required = [field for field in params.fields if field.required]
        function = method + "_" * (method == "import")
        sets = "".join(f".{field.encode_name}({field.encode_name})" for field in required)
        return "\n".join(
            [
                f"  static {name} {function}({', '.join(self.declared(field, sent=True) for field in required)}) {{",
                f"    return new {name}(){sets};\n  }}\n",
                f"  static final class {name} extends Request<{returned}> {{",
                f'    {name}() {{ super("jolli/{method}", {returned}.class); }}',
                *self.setters(name, params),
                "  }",
            ]
        )

    def setters(self, owner: str, shape: shapes.Named) -> list[str]:
        return [
            f'    {owner} {key}({self.declared(field, sent=True)}) {{ put("{key}", {key}); return this; }}'
            for field in shape.fields
            if (key := field.encode_name) in self.named or field.required
        ]

    def declared(self, field: mi.Field, sent: bool = False) -> str:
        spelled = self.spelled(field.type, sent)
        if not isinstance(shapes.bare(field.type), mi.UnionType):
            spelled = PRIMITIVES.get(spelled, spelled)
        return f"{spelled} {field.encode_name}"

    def spelled(self, shape: mi.Type, sent: bool = False) -> str:
        shape = shapes.bare(shape)
        if isinstance(shape, shapes.Named):
            return self.define(shape, sent)
        inner = [self.spelled(part, sent) for part in shapes.parts(shape) if not isinstance(part, mi.NoneType)]
        match shape:
            case mi.UnionType():
                return inner[0] if len(set(inner)) == 1 else "Object"
            case mi.CollectionType() | mi.TupleType():
                return f"List<{inner[0]}>"
            case mi.DictType():
                return f"Map<String, {inner[0]}>"
        return SCALARS.get(shapes.spelled(shape, {}), "String")

    def define(self, shape: shapes.Named, sent: bool) -> str:
        name = self.names[shape.cls]
        if name not in self.types:
            self.types[name] = ""  # A type may hold itself.
            if sent:
                lines = [f"  static final class {name} extends Request.Values {{", *self.setters(name, shape), "  }"]
                self.types[name] = "\n".join(lines)
            else:
                fields = [self.declared(field) for field in shape.fields if field.encode_name in self.named]
                self.types[name] = f"  record {name}({', '.join(fields)}) {{}}"
        return name
