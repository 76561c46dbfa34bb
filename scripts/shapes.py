"""What msgspec types look like on the wire, with the documentation written beside them."""

import ast
import enum
import inspect
import itertools
import json
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec
from msgspec import inspect as mi

Named = mi.StructType | mi.DataclassType | mi.TypedDictType | mi.NamedTupleType

_SCALARS = {
    mi.AnyType: "any",
    mi.RawType: "any",
    mi.CustomType: "any",
    mi.NoneType: "null",
    mi.BoolType: "boolean",
    mi.IntType: "integer",
    mi.FloatType: "number",
}


def bare(shape: mi.Type) -> mi.Type:
    return shape.type if isinstance(shape, mi.Metadata) else shape


def parts(shape: mi.Type) -> list[mi.Type]:
    match bare(shape):
        case mi.UnionType(types=inner) | mi.TupleType(item_types=inner):
            return list(inner)
        case mi.CollectionType(item_type=inner) | mi.DictType(value_type=inner):
            return [inner]
        case named if isinstance(named, Named):
            return [field.type for field in named.fields]
    return []


def reachable(*roots: mi.Type) -> dict[Any, Named]:
    """Every named type in or under `roots`, by class."""
    found, waiting = {}, list(roots)
    while waiting:
        shape = bare(waiting.pop())
        if isinstance(shape, Named):
            if shape.cls in found:
                continue
            found[shape.cls] = shape
        waiting += parts(shape)
    return found


def unique_names(classes: list[Any]) -> dict[Any, str]:
    """Each class's name, after its module's where two share one, and numbered if that is not enough."""
    plain, names = [cls.__name__ for cls in classes], {}
    for cls in sorted(classes, key=repr):
        module = cls.__module__.rpartition(".")[2].title().replace("_", "")
        name = cls.__name__ if plain.count(cls.__name__) == 1 else module + cls.__name__
        numbered = itertools.chain([name], (f"{name}{number}" for number in itertools.count(2)))
        names[cls] = next(free for free in numbered if free not in names.values())
    return names


def spelled(shape: mi.Type, names: dict[Any, str]) -> str:
    """A type in TypeScript's manner."""
    shape = bare(shape)
    if isinstance(shape, Named):
        return names[shape.cls]
    inner = [spelled(part, names) for part in parts(shape)]
    match shape:
        case mi.UnionType():
            return " | ".join(inner)
        case mi.LiteralType(values=values) | mi.EnumType(cls=values):
            return " | ".join(json.dumps(value.value if isinstance(value, enum.Enum) else value) for value in values)
        case mi.CollectionType():
            return f"({inner[0]})[]" if " | " in inner[0] else f"{inner[0]}[]"
        case mi.TupleType():
            return f"[{', '.join(inner)}]"
        case mi.DictType():
            return f"{{[key]: {inner[0]}}}"
    return _SCALARS.get(type(shape), "string")


def fields(shape: Named) -> Iterator[mi.Field]:
    """A type's fields, after its tag if it has one."""
    if isinstance(shape, mi.StructType) and shape.tag_field:
        yield mi.Field(shape.tag_field, shape.tag_field, mi.LiteralType((shape.tag,)))
    yield from shape.fields


def default(field: mi.Field) -> Any:
    """A field's default as plain values, or NODEFAULT. Only an empty container's factory is sure to repeat itself."""
    if field.default_factory in (list, dict, set):
        return msgspec.to_builtins(field.default_factory())
    return field.default if field.default is msgspec.NODEFAULT else msgspec.to_builtins(field.default)


def is_positional(shape: Named) -> bool:
    return isinstance(shape, mi.NamedTupleType) or getattr(shape, "array_like", False)


def may_be_absent(shape: Named, field: mi.Field) -> bool:
    """Whether the server may leave this field out of what it sends."""
    if isinstance(shape, mi.StructType) and not shape.cls.__struct_config__.omit_defaults:
        return not field.required and field.default is field.default_factory is msgspec.NODEFAULT
    return not field.required and isinstance(shape, mi.StructType | mi.TypedDictType)


def class_doc(cls: Any) -> str:
    node = _definitions(cls.__module__).get(cls.__name__)
    return (node and ast.get_docstring(node)) or ""


def field_doc(cls: Any, field: mi.Field) -> str:
    """The string under the field's definition, or else its `Meta(description=...)`."""
    for base in cls.__mro__:
        node = _definitions(base.__module__).get(base.__name__)
        for pair in itertools.pairwise(node.body if node else []):
            match pair:
                case ast.AnnAssign(target=ast.Name(id=field.name)), ast.Expr(value=ast.Constant(value=str(text))):
                    return inspect.cleandoc(text)
    return (getattr(field.type, "extra_json_schema", None) or {}).get("description", "")


@cache
def _definitions(module: str) -> dict[str, ast.ClassDef]:
    try:
        tree = ast.parse(inspect.getsource(sys.modules[module]))
    except (OSError, TypeError):
        return {}
    return {node.name: node for node in tree.body if isinstance(node, ast.ClassDef)}
