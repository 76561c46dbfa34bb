"""The VS Code extension's protocol types, from the method registry."""

from pathlib import Path
from typing import Any

import shapes
from msgspec import inspect as mi

from jolli_server.errors import JolliError
from jolli_server.methods.registry import methods

HEAD = "// Written by scripts/generate.py from the server's code. Do not edit.\n\ntype integer = number;"


def outputs() -> dict[Path, str]:
    roots = {name: mi.multi_type_info([method.params, method.result]) for name, method in sorted(methods().items())}
    named = shapes.reachable(*(root for pair in roots.values() for root in pair))
    received = shapes.reachable(*(result for _, result in roots.values()))
    names = shapes.unique_names(list(named))
    table = [
        f'  "{name}": {{ params: {_spelled(params, names)}; result: {_spelled(result, names)} }};'
        for name, (params, result) in roots.items()
    ]
    codes = [f"  {error.__name__}: {error.code}," for error in JolliError.__subclasses__() if _is_public(error)]
    blocks = [HEAD, _block("export const Code =", codes) + " as const;", _block("export interface Methods", table)]
    blocks += [_interface(named[cls], names, cls in received) for cls in sorted(named, key=names.__getitem__)]
    return {Path("editors/vscode/src/protocol.generated.ts"): "\n\n".join(blocks) + "\n"}


def _is_public(error: type) -> bool:
    return error.__module__ == JolliError.__module__


def _interface(shape: shapes.Named, names: dict[Any, str], is_received: bool) -> str:
    lines = []
    for field in shapes.fields(shape):
        optional = shapes.may_be_absent(shape, field) if is_received else not field.required
        lines.append(f"  {field.encode_name}{'?' * optional}: {_spelled(field.type, names)};")
    return _block(f"export interface {names[shape.cls]}", lines)


def _spelled(shape: mi.Type, names: dict[Any, str]) -> str:
    return shapes.spelled(shape, names).replace("[key]", "[key: string]")


def _block(head: str, lines: list[str]) -> str:
    return "\n".join([f"{head} {{", *lines, "}"])
