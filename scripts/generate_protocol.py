"""protocol.md, from the method registry."""

import inspect
import json
from collections import Counter
from pathlib import Path
from typing import Any

import msgspec
import shapes
from msgspec import inspect as mi
from pages import fenced, page, table

from jolli_server import errors
from jolli_server.methods.registry import Method, methods
from jolli_server.transports.lsp_framing import MAX_MESSAGE_BYTES

CONNECTION = f"""
`jolli serve --stdio` speaks JSON-RPC 2.0 in the Language Server Protocol's framing, so any LSP client library can
drive it. Besides the methods below, it offers standard [hover and code lenses](docs/why.md#in-an-editor).

## Framing

Each message is `Content-Length: <bytes>\\r\\n\\r\\n` and then that much JSON in UTF-8. A message to the server may hold
at most {MAX_MESSAGE_BYTES // 2**20} MiB. Bytes outside a message are skipped, and batches are refused.

## Lifetime

`initialize` comes first: until then a request is refused with -32002, and a notification other than `exit` is dropped.
It sets the workspace: `rootUri`, else the first of `workspaceFolders`, else `rootPath`, else the folder that the server
started in. Its result lists the methods in `capabilities.experimental.methods`.

Every method also takes `cwd`, a folder to act on instead, absolute or from the workspace. Missing `params` mean `{{}}`,
and an unknown param is an error. Requests run side by side, so answers can come in any order.

At `shutdown`, `exit` or the end of input, running requests get a moment to finish and are then cancelled. Each is
answered. The exit code is 0, or 1 for `exit` without `shutdown`.

## Progress

A slow method sends `$/progress` (`begin`, `report`, `end`) with a `message`, and a `percentage` if it knows one. It
uses the `workDoneToken` in its params. Without one, the server asks for a token by `window/workDoneProgress/create`
if the client declared `window.workDoneProgress`.

## Changes

Once a client has called a `jolli/` method on a folder, the server sends the notification `jolli/changed`, with that
folder as `cwd`, whenever its refs, memories, queue, working memory, git index or the settings change.

## Cancellation

After `$/cancelRequest` or `window/workDoneProgress/cancel`, the request is answered with -32800 at once. The work
stops at its next safe point, and what it has done by then stays done.

## Errors

Every request is answered. When a method fails, `message` names the cause and `data.nextStep` says what to do, or is
empty. Show both to the person.
"""

STANDARD_ERRORS = [
    (-32700, "ParseError", "The message is not JSON. The answer's `id` is null."),
    (-32600, "InvalidRequest", "It is not a request, is too large (`id` is null), or came after `shutdown`."),
    (-32601, "MethodNotFound", "There is no such method."),
    (-32602, "InvalidParams", "A param is missing, unknown or of the wrong type."),
    (-32603, "InternalError", "A bug. Its traceback goes to the server's standard error."),
    (-32002, "ServerNotInitialized", "It came before `initialize`."),
]


def outputs() -> dict[Path, str]:
    return {Path("protocol.md"): document(sorted(methods().values(), key=lambda method: method.name))}


def document(served: list[Method[Any, Any]]) -> str:
    roots = [mi.multi_type_info([method.params, method.result]) for method in served]
    named = shapes.reachable(*(root for pair in roots for root in pair))
    names = shapes.unique_names(list(named))
    nested = shapes.reachable(*(part for shape in named.values() for part in shapes.parts(shape)))
    uses = Counter(cls for _, result in roots for cls in shapes.reachable(result))
    shared = dict(nested)
    sections = []
    for method, (params, result) in zip(served, roots, strict=True):
        own = isinstance(result, shapes.Named) and uses[result.cls] == 1 and result.cls not in nested
        shared |= {} if own else shapes.reachable(result)
        request = {"jsonrpc": "2.0", "id": 1, "method": method.name, "params": _example(method.example, params)}
        sections += [
            f"### {method.name}",
            inspect.cleandoc(method.doc),
            _params(params, names),
            _fields(result, names, "Result") if own else f"Result: {_linked(result, names)}",
            fenced("json", json.dumps(request, ensure_ascii=False)),
            fenced("jsonc", f'{{"jsonrpc": "2.0", "id": 1, "result": {_outline(result, names)}}}'),
        ]
    sections += ["## Types", "A field marked `?` may be left out, and then has its default."]
    for cls in sorted(shared, key=names.__getitem__):
        sections += [f"### {names[cls]}", shapes.class_doc(cls), _fields(shared[cls], names, "Field")]
    index = [(f"[{m.name}](#{m.name.replace('/', '').lower()})", m.doc.split("\n\n")[0]) for m in served]
    return page("Protocol", CONNECTION, _errors(), "## Methods", table(["Method", "Purpose"], index), *sections)


def _errors() -> str:
    ours = [cls for cls in vars(errors).values() if isinstance(cls, type) and issubclass(cls, errors.JolliError)]
    rows = [(cls.code, cls.__name__, cls.__doc__ or "") for cls in ours]
    return table(["Code", "Name", "Meaning"], sorted(STANDARD_ERRORS + rows))


def _params(shape: mi.StructType, names: dict[Any, str]) -> str:
    rows = [
        (
            f"`{field.encode_name}`",
            _linked(field.type, names),
            "required" if field.required else _default(field),
            shapes.field_doc(shape.cls, field),
        )
        for field in shapes.fields(shape)
        if field.name != "cwd"
    ]
    return table(["Param", "Type", "Default", "Meaning"], rows) if rows else "It has no params of its own."


def _fields(shape: shapes.Named, names: dict[Any, str], head: str) -> str:
    rows = []
    for field in shapes.fields(shape):
        absent, meaning = shapes.may_be_absent(shape, field), shapes.field_doc(shape.cls, field)
        if absent and shapes.default(field) not in (msgspec.NODEFAULT, None, "", [], {}, 0):
            meaning += f" Default {_default(field)}."
        rows.append((f"`{field.encode_name}{'?' * absent}`", _linked(field.type, names), meaning))
    return "An array of these, in order.\n\n" * shapes.is_positional(shape) + table([head, "Type", "Meaning"], rows)


def _default(field: mi.Field) -> str:
    value = shapes.default(field)
    return "" if value is msgspec.NODEFAULT else f"`{json.dumps(value)}`"


def _linked(shape: mi.Type, names: dict[Any, str]) -> str:
    links = {cls: f"[{name}](#{name.lower()})" for cls, name in names.items()}
    return shapes.spelled(shape, links).replace("[]", "\\[]")


def _example(example: Any, shape: mi.StructType) -> dict[str, Any]:
    """The example's params, less those that are at their defaults."""
    defaults = {field.encode_name: shapes.default(field) for field in shapes.fields(shape)}
    return {key: value for key, value in msgspec.to_builtins(example).items() if value != defaults[key]}


def _outline(shape: mi.Type, names: dict[Any, str]) -> str:
    """The top level of a result, with types in place of values."""
    if not isinstance(shape, shapes.Named) or shapes.is_positional(shape) or not shape.fields:
        return shapes.spelled(shape, names)
    lines = [
        f'  "{field.encode_name}"{"?" * shapes.may_be_absent(shape, field)}: {shapes.spelled(field.type, names)}'
        for field in shapes.fields(shape)
    ]
    return "{\n" + ",\n".join(lines) + "\n}"
