"""Finding the issues and pages that a conversation consulted, in its tool calls."""

import hashlib
import html
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from jolli_server.agents import logs, markup
from jolli_server.agents.base import Call, Entry
from jolli_server.capture.reference_sources import GITHUB, SOURCES, Source
from jolli_server.records import Reference, timestamp
from jolli_server.redact import redact, redact_value
from jolli_server.store.workspace import Workspace

PER_CALL = 10
"""A search can return hundreds of issues."""
WRAPPERS = ("items", "issues", "nodes", "results", "pages", "data", "issue", "content", "result", "text")
GH_VIEW = re.compile(r"(?:^|[\s;&|(])gh (?:issue|pr) view\b([^\n;&|]{0,1000})")
SLACK_LINK = re.compile(r"(https://[\w.-]+\.slack\.com)/archives/(\w+)/p\d{16}")


class Found(NamedTuple):
    reference: Reference
    body: str


def key(reference: Reference) -> str:
    return f"{reference.source}:{reference.native_id}"


def body_file(reference: Reference) -> str:
    return f"references/{hashlib.sha256(key(reference).encode(errors='replace')).hexdigest()[:32]}.json"


def find(ws: Workspace, entries: Iterable[Entry]) -> list[Found]:
    """Redacted, and once each: a later reading replaces an earlier one, unless it has no body."""
    found: dict[str, Found] = {}
    for _, each in readings(ws, entries):
        if each.body or key(each.reference) not in found:
            found[key(each.reference)] = each
    return list(found.values())


def readings(ws: Workspace, entries: Iterable[Entry]) -> Iterator[tuple[Entry, Found]]:
    slack = {"": ws.settings.slack.workspace_url.strip().rstrip("/")}
    for entry in entries:
        if entry.role == "human" and "slack.com" in entry.text:
            slack |= {channel: team for team, channel in SLACK_LINK.findall(entry.text)}
        if entry.call and entry.call.state == "ok":
            yield from ((entry, each) for each in islice(_in_call(ws, entry, entry.call, slack), PER_CALL))


def _in_call(ws: Workspace, entry: Entry, call: Call, slack: dict[str, str]) -> Iterator[Found]:
    if call.command:
        viewed = GH_VIEW.findall(call.command)
        top = _viewed_with_gh(ws, call, viewed[0]) if len(viewed) == 1 else None
    else:
        top = (_parsed(call.output) or {}) if call.server or call.name.startswith("mcp") else None
    if top is None:
        return
    tool = re.sub("[^a-z0-9]", "", call.name.lower())
    sources = [source for source in SOURCES if re.search(f"{source.tools}$", tool)]
    for item in _objects(top):
        for source in sources:
            view = item | {"input": call.arguments, "top": top}
            view |= _DERIVED[source.name](view, slack) if source.name in _DERIVED else {}
            if found := _read(source, view, entry, call):
                yield found
                break


def _read(source: Source, view: dict[str, Any], entry: Entry, call: Call) -> Found | None:
    matched = re.search(source.id[1], _text(view, source.id[0])[:2000])
    if not matched or not all(_text(view, path) for path in source.needs):
        return None
    name = "#".join(matched.groups())
    name = name.lower() if source.name == "notion" else name
    where, start = source.url
    url = where.format(id=name) if "{id}" in where else _text(view, where)
    title = " ".join(_text(view, source.title).split())
    if not title or not re.match(start, url) or re.search(r"[\s<>]", url):
        return None
    fields = [
        {"key": label.lower(), "label": label, "value": " ".join(redact(value).split())[:200]}
        for label, path in source.fields.items()
        if (value := _text(view, path))
    ]
    reference = Reference(
        archived_key=f"{source.name}:{name}",
        source=source.name,
        native_id=name,
        title=redact(title)[:300],
        referenced_at=timestamp(entry.time or None),
        source_tool_name="gh" if call.command else call.name,
        url=url,
        fields=fields,
    )
    # Redacting comes before cutting, which could leave a piece of a secret that no rule knows.
    return Found(redact_value(reference), redact(_text(view, source.body, "\n"))[: source.limit].strip())


def _parsed(value: Any) -> Any:
    """JSON text as its value, even after a preamble. Any other text is None."""
    if not isinstance(value, str):
        return value
    with suppress(*logs.MISSHAPEN):
        return logs.loads(value)
    with suppress(*logs.MISSHAPEN):
        return logs.loads(json.dumps(json.JSONDecoder().raw_decode(value, value.index("{"))[0]))
    return None


def _objects(value: Any, depth: int = 8) -> Iterator[dict[str, Any]]:
    """A result's own objects, inside whatever lists and envelopes it came in."""
    if depth and isinstance(value, list):
        for item in value:
            yield from _objects(item, depth - 1)
    elif depth and isinstance(value, dict):
        yield value
        for inner in map(value.get, WRAPPERS):
            encoded = isinstance(inner, str) and inner.startswith(("{", "["))
            yield from _objects(_parsed(inner) if encoded else inner, depth - 1)


def _text(view: dict[str, Any], paths: str, gap: str = ", ") -> str:
    for path in paths.split("|"):
        values: list[Any] = [view]
        for step in path.split("."):
            if step == "*":
                values = [item for value in values if isinstance(value, list) for item in value]
            else:
                values = [logs.mapping(value).get(step) for value in values]
        if text := _words(values, gap):
            return text
    return ""


def _words(value: Any, gap: str, depth: int = 40) -> str:
    """The text of a plain value, a list, a named thing, an Atlassian document or a list of rich-text inserts."""
    if not depth or value is None or value is False:
        return ""
    if isinstance(value, list):
        inline = any(isinstance(item, dict) and ("insert" in item or item.get("type") == "text") for item in value)
        return ("" if inline else gap).join(filter(None, (_words(item, gap, depth - 1) for item in value)))
    if isinstance(value, dict):
        names = ("name", "login", "title", "text", "insert", "content", "nodes")
        return _words(next((value[name] for name in names if value.get(name)), None), gap, depth - 1)
    return str(value)


def _viewed_with_gh(ws: Workspace, call: Call, options: str) -> dict[str, Any]:
    """What `gh issue view` printed, as JSON or as `name: value` lines over a body, with its address filled in."""
    head, rule, body = call.output.partition("\n--\n")
    issue = dict(re.findall(r"\b(\w+):\t(.*)", head)) | {"body": body} if rule else logs.mapping(_parsed(call.output))
    if linked := re.search(GITHUB, f"{issue.get('url')} {options}"):
        return issue | {"url": linked[0]}
    number = re.search(r"""\s["']?#?(\d+)["']?(?!\S)""", options)
    named = re.search(r"""(?:--repo[ =]|-R ?)["']?(?:(?:https://)?github\.com/)?([\w.-]+/[\w.-]+)(?!/)\b""", options)
    elsewhere = re.search(r"--repo|\s-R|GH_REPO|GH_HOST|\bcd ", call.command)
    project = named[1] if named else "" if elsewhere else _only_github_remote(ws)
    return issue | {"url": f"https://github.com/{project}/issues/{number[1]}"} if project and number else {}


def _only_github_remote(ws: Workspace) -> str:
    projects = set(re.findall(r"github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/? ", ws.repo.git("remote", "-v")))
    return projects.pop() if len(projects) == 1 else ""


def _github(view: dict[str, Any], _: object) -> dict[str, Any]:
    return {"body": html.unescape(_text(view, "body")), "state": _text(view, "state").lower()}


def _jira(view: dict[str, Any], _: object) -> dict[str, Any]:
    versioned = logs.mapping(view.get("versionedRepresentations"))
    newest = {
        name: versions[max(versions, key=lambda number: (len(number), number))]
        for name, value in versioned.items()
        if (versions := logs.mapping(value))
    }
    return {"fields": newest | logs.mapping(view.get("fields"))}


def _notion(view: dict[str, Any], _: object) -> dict[str, Any]:
    return {"page": markup.inside(_text(view, "text"), "content"), "is_page": _text(view, "metadata.type") == "page"}


def _slack(view: dict[str, Any], teams: dict[str, str]) -> dict[str, Any]:
    """The result has no address, so it comes from a link that the person pasted, or else from the settings."""
    messages, channel = _text(view, "messages"), _text(view, "input.channel_id")
    if not (parent := re.search(r"Message TS: *(\d+)\.(\d+)\s+(.*)", messages)):
        return {}
    replies = re.search(r"THREAD REPLIES \((\d+) total", messages)
    return {
        "thread": f"{channel}-{parent[1]}.{parent[2]}",
        "opening": redact(parent[3])[:50],
        "link": f"{teams.get(channel, teams[''])}/archives/{channel}/p{parent[1]}{parent[2]}",
        "replies": replies and replies[1],
    }


_DERIVED: dict[str, Callable[[dict[str, Any], dict[str, str]], dict[str, Any]]] = {
    "github": _github,
    "jira": _jira,
    "notion": _notion,
    "slack": _slack,
    "context7": lambda view, _: {"library": _text(view, "input.libraryId").removeprefix("/")},
}
"""Values that a source's paths name but its result does not spell out."""
