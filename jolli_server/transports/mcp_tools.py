"""The methods that agents are offered, and what they are told about each."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import msgspec

from jolli_server.methods.registry import Method, methods

_registry = cache(methods)


class Tool(NamedTuple):
    name: str
    method: str
    description: str
    arguments: Mapping[str, str] = {}
    """The params on offer, each with its description. `toolName=paramName` offers one under another name."""
    writes: bool = False
    online: bool = False
    needs_repository: bool = True

    @property
    def target(self) -> Method[Any, Any]:
        return _registry()[self.method]

    @property
    def params(self) -> dict[str, str]:
        """Each argument's name in the method."""
        return {key.partition("=")[0]: key.rpartition("=")[2] for key in self.arguments}

    def schema(self) -> dict[str, Any]:
        (root,), definitions = msgspec.json.schema_components([self.target.params])
        whole = definitions[root["$ref"].rpartition("/")[2]]
        properties = {
            name: _simple(whole["properties"][param]) | {"description": description}
            for (name, param), description in zip(self.params.items(), self.arguments.values(), strict=True)
        }
        required = [name for name, param in self.params.items() if param in whole["required"]]
        return {"type": "object", "properties": properties} | ({"required": required} if required else {})


TOOLS = [
    Tool(
        "recall",
        "jolli/recall",
        "Load what was decided on one branch: its commits, decisions, open follow-ups, plans and notes. Use it to"
        " resume, review or take over a branch, even a merged or deleted one. If no single branch fits, it returns a"
        " catalog to choose from.",
        {
            "branch": "A branch's name, or words from it. Leave out for the current branch.",
            "depth": "Only this many of the newest commits.",
            "budget": "The most tokens to return. Decisions and follow-ups are cut last.",
        },
    ),
    Tool(
        "list_branches",
        "jolli/branches",
        "List the branches that have memories, newest first, with their latest topics. Use it to see what has been"
        " worked on, or to find a name for `recall`.",
    ),
]


def _simple(schema: dict[str, Any]) -> dict[str, Any]:
    """Some models take one plain type for each argument, and one that may be null can be left out instead."""
    schema = schema | next((choice for choice in schema.get("anyOf", []) if choice.get("type") != "null"), {})
    simple = {key: value for key, value in schema.items() if key != "anyOf" and value not in (None, "", [])}
    return {"type": "string"} | simple
