"""The data in a JavaScript or TypeScript module. The source is parsed, never run."""

import contextlib
import json
import re
import time
from typing import Any

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

MAX_STEPS = 1_000_000
_WRAPPERS = {"parenthesized_expression", "satisfies_expression", "as_expression", "non_null_expression"}


def exported(source: str) -> Any:
    """The module's default export. A part that would have to be computed is None."""
    tree = Parser(Language(tree_sitter_typescript.language_typescript())).parse(source.encode())
    with contextlib.suppress(RecursionError, OverflowError):
        return _Reader().block(tree.root_node)
    return None


class _Reader:
    def __init__(self) -> None:
        self.names: dict[str, Node | None] = {}
        self.steps = 0

    def block(self, block: Node) -> Any:
        result = None
        for statement in _parts(block):
            inner = statement.child_by_field_name("declaration") or statement
            if inner.type in ("lexical_declaration", "variable_declaration"):
                for each in _parts(inner):
                    self.names[_text(each.child_by_field_name("name"))] = each.child_by_field_name("value")
            elif inner.type == "function_declaration":
                self.names[_text(inner.child_by_field_name("name"))] = inner
            if re.match(r"return\b|export\s+default\b", _text(statement)):
                result = next(reversed(_parts(statement)), None)
            elif re.match(r"module\.exports\s*=", _text(statement)):
                result = _parts(statement)[0].child_by_field_name("right")
        return self.value(result, whole=True)

    def value(self, node: Node | None, *, whole: bool = False) -> Any:
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise OverflowError
        if node is None:
            return None
        kind, parts = node.type, _parts(node)
        if kind in _WRAPPERS:
            return self.value(parts[0], whole=whole)
        if kind in ("identifier", "shorthand_property_identifier"):
            return self.value(self.names.get(_text(node)), whole=whole)
        if kind in ("string", "template_string"):
            pieces = [self.piece(part) for part in parts]
            return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if kind in ("number", "true", "false"):
            return json.loads(_text(node)) if re.fullmatch(r"true|false|0|[1-9]\d{0,9}", _text(node)) else None
        if kind == "array":
            return [item for part in parts for item in self.spread(part, list) or [self.value(part)]]
        if kind == "object":
            return {key: value for part in parts for key, value in self.members(part).items()}
        if kind == "call_expression" and _text(parts[0]) == "require.resolve":
            return self.value(next(iter(_parts(parts[-1])), None))
        if kind == "call_expression" and _text(node) == "new Date().getFullYear()":  # Most copyright lines have it.
            return time.strftime("%Y")
        # Docusaurus also takes a function that returns the settings.
        if whole and (body := node.child_by_field_name("body")):
            return self.block(body) if body.type == "statement_block" else self.value(body)
        return None

    def members(self, node: Node) -> dict[str, Any]:
        if node.type == "shorthand_property_identifier":
            return {_text(node): self.value(node)}
        if key := node.child_by_field_name("key"):
            name = self.value(key) if key.type == "string" else _text(key)
            return {name: self.value(node.child_by_field_name("value"))}
        return self.spread(node, dict) or {}

    def spread(self, node: Node, kind: type) -> Any:
        value = self.value(_parts(node)[0]) if node.type == "spread_element" else None
        return value if isinstance(value, kind) else None

    def piece(self, node: Node) -> str:
        text = _text(node)
        if node.type == "template_substitution":
            value = self.value(next(iter(_parts(node)), None))
            return value if isinstance(value, str) else ""
        if node.type != "escape_sequence":
            return text
        if code := re.fullmatch(r"\\[ux]\{?([0-9a-fA-F]{2,5})\}?", text):
            return chr(int(code[1], 16))
        return {"n": "\n", "t": "\t", "\n": ""}.get(text[1:], text[1:])


def _parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _text(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""
