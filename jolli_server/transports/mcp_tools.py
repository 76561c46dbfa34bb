"""The methods that agents are offered, and what they are told about each."""

from collections.abc import Callable, Mapping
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
    required: tuple[str, ...] = ()
    """Besides those that the method requires."""
    trim: Callable[[Any], Any] = lambda result: result
    """From the method's result, as plain values, to the tool's."""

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
        required = [name for name, param in self.params.items() if param in (*whole["required"], *self.required)]
        return {"type": "object", "properties": properties} | ({"required": required} if required else {})


def _one_memory(shown: dict[str, Any]) -> dict[str, Any]:
    """Once, without its sources' text or the bookkeeping of turns and tokens."""
    bulk = ("children", "transcript", "conversation", "llm", "extra")
    return {key: value for key, value in shown["summary"].items() if not key.startswith(bulk)}


TOOLS = [
    Tool(
        "search",
        "jolli/search",
        "Search the reasoning recorded for commits on every branch. Use it to learn whether, where or why something"
        " was done or ruled out, and before you solve a problem that may have been solved here already. A hit's"
        " status says whether it still stands. `get_memory` gives a hit in full.",
        {
            "query": "Words or a whole question. No character is special.",
            "branch": "Only work that was done on this branch.",
            "type": "Only commits, or only the wiki's topic pages.",
            "limit": "The most hits.",
            "since": "An ISO date, or an age such as 7d, 2w or 1m.",
            "file": "Only work that touched this file or folder.",
            "author": "Part of the author's name or address.",
        },
        required=("query",),
    ),
    Tool(
        "why",
        "jolli/why",
        "Explain why code is as it is: the decisions and rejected options behind some lines, or those still alive in"
        " a whole file. Use it before you change, simplify or delete code whose purpose is not plain.",
        {
            "file": "The file's path: absolute, or from the top of the repository.",
            "line": "A line of the file as it is now, counted from 1. Leave out for the whole file.",
            "endLine": "The last line of a range.",
            "limit": "The most reasons.",
        },
    ),
    Tool(
        "get_memory",
        "jolli/memory",
        "Read one commit's whole memory: its topics, decisions, evidence, plans, notes and references. Use it after"
        " `search`, `why` or `recall` has named a commit.",
        {"commit": "A hash of at least seven characters, or any git revision."},
        trim=_one_memory,
    ),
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
        "get_decision_timeline",
        "jolli/timeline",
        "Trace how the decisions on one subject changed, oldest first, each with its commit and the later decision"
        " that replaced it. Use it before you reverse a choice, or when two memories disagree.",
        {
            "slug": "A wiki page's slug from `search`, or plain words that name the subject.",
            "limit": "The most decisions. The latest are kept.",
        },
    ),
    Tool(
        "list_branches",
        "jolli/branches",
        "List the branches that have memories, newest first, with their latest topics. Use it to see what has been"
        " worked on, or to find a name for `recall`.",
    ),
    Tool(
        "queue_status",
        "jolli/queueStatus",
        "See whether memories are still being written. Use it with `wait` just after a commit, before you read that"
        " commit's memory.",
        {"wait": "Wait until the queue is empty.", "timeoutMs": "The longest wait, in milliseconds."},
    ),
    Tool(
        "status",
        "jolli/agentStatus",
        "Check Jolli's set-up in this repository: hooks, provider, sessions and stored memories, with a next step for"
        " each problem. Use it when a commit has no memory, or when asked whether Jolli is working.",
    ),
    Tool(
        "get_pr_description",
        "jolli/prDescription",
        "Write a pull request's title and body from the current branch's memories, with nothing private in it. Use it"
        " when you open or update a pull request. It waits for memories that are being written, and publishes nothing.",
        {
            "baseBranch": "The branch to merge into. Leave out for the default one.",
            "includeMarkers": "Wrap the body in comments that let it be updated later.",
        },
    ),
    Tool(
        "add_note",
        "jolli/addNote",
        "Keep a note for the memory of the next commit. Use it for a reason, a constraint or a rejected option that the"
        " conversation does not state, or when the user asks to have something remembered.",
        {"text": "The note, as plain text or Markdown.", "title": "By default its first heading or line."},
        writes=True,
        required=("text",),
    ),
    Tool(
        "list_spaces",
        "jolli/spaces",
        "List the team's Spaces that the signed-in user can see. Use it to let the user choose where memories go.",
        online=True,
        needs_repository=False,
    ),
    Tool(
        "bind_space",
        "jolli/bind",
        "Choose the Space that this repository's memories are pushed to. It holds for teammates too, so use it only"
        " with a Space that the user has named.",
        {"space": "A slug, name or id from `list_spaces`."},
        writes=True,
        online=True,
    ),
    Tool(
        "push_memory",
        "jolli/push",
        "Publish the current branch's memories, with their plans and notes, to the team's Space. Use it only when the"
        " user asks to share. A repeat updates. If the result is `binding_required`, ask the user which Space.",
        {
            "baseBranch": "Push the memories since this branch. Leave out for the trunk.",
            "commit": "Push only this commit's memory.",
            "space": "Bind the repository to this Space first: a slug, name or id.",
        },
        writes=True,
        online=True,
    ),
]


def _simple(schema: dict[str, Any]) -> dict[str, Any]:
    """Some models take one plain type for each argument, and one that may be null can be left out instead."""
    schema = schema | next((choice for choice in schema.get("anyOf", []) if choice.get("type") != "null"), {})
    simple = {key: value for key, value in schema.items() if key != "anyOf" and value not in (None, "", [])}
    return {"type": "string"} | simple
