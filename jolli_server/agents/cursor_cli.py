"""Cursor's CLI: a log of messages for each chat, with neither results nor times. The editor writes these too."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path

from jolli_server.agents import cursor, logs, markup, places, tools
from jolli_server.agents.backlog import Backlog, entries
from jolli_server.agents.base import Entry, Scope, Session
from jolli_server.context import Env, home

NAME = "cursor-cli"
TITLE = "Cursor CLI"
SWITCH = "cursor_enabled"
SESSION_VARIABLES: tuple[str, ...] = ("CURSOR_CONVERSATION_ID",)

TIMESTAMP = re.compile(
    r"([A-Z][a-z]{2})\w{0,6} (\d\d?), (\d{4}),? (?:at )?(\d\d?):(\d\d)\s([AP])M \(UTC(?:([+-])(\d\d?):?(\d\d)?)?\)"
)
MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"


def detected(env: Env) -> bool:
    return any((home(env) / ".cursor" / name).is_dir() for name in ("chats", "projects"))


def sessions(scope: Scope) -> Iterator[Session]:
    root = home(scope.env) / ".cursor"
    indexed = {
        chat.name: Path(chat, "meta.json") for each in places.children(root / "chats") for chat in places.children(each)
    }
    folder_of = functools.cache(lambda project: _folder(project, scope))

    def started_in(project: str, chat: str) -> str:
        meta = indexed.get(chat)
        return str((meta and meta.is_file() and logs.load(meta).get("cwd")) or folder_of(project))

    def describe(path: Path) -> Session | None:
        project, _, top, *_ = path.relative_to(root / "projects").parts
        chat = top.removesuffix(".jsonl")
        parent = "" if chat == path.stem else chat
        return places.in_file(NAME, scope, path.stem, str(path), lambda: started_in(project, chat), parent)

    logged = (
        path
        for each in places.children(root / "projects")
        for path in places.files(Path(each, "agent-transcripts"), ".jsonl")
    )
    found = list(places.readable(map(Path, logged), describe))
    try:
        in_editor = {session.id for session in cursor.sessions(scope)} if found else set()
    except logs.UNREADABLE:
        in_editor = {session.id for session in found} - indexed.keys()
    return (session for session in found if session.id not in in_editor)


def read(session: Session, position: int = 0) -> Iterator[Entry]:
    return entries(session, logs.lines(session.path, position), _take)


def _slug(path: object) -> str:
    return re.sub("[^a-z0-9]+", "-", str(path).lower()).strip("-")


def _folder(project: str, scope: Scope) -> str:
    """The folder near a root that has this name. Names are lossy, so real folders are encoded and compared."""
    slug = _slug(project)
    folders = [Path(root) for root in scope.roots]
    for folder in (above for root in folders for above in (root, *root.parents)):
        if _slug(folder) == slug:
            return str(folder)
    while folders:
        folder = folders.pop()
        if _slug(folder) == slug:
            return str(folder)
        if slug.startswith(f"{_slug(folder)}-"):
            folders += [Path(child) for child in places.children(folder) if child.is_dir(follow_symlinks=False)]
    return ""


def _take(line: bytes, backlog: Backlog) -> None:
    row = logs.loads(line)
    if row.get("role") == "user":
        text = markup.text_of(row["message"]["content"])
        backlog.begin(_time(markup.inside(text.partition("<user_query>")[0], "timestamp")))
        backlog.add("human", markup.inside(text, "user_query"))
    elif row.get("role") == "assistant":
        blocks = markup.blocks(row["message"]["content"])
        uses = [block for block in blocks if block["type"] == "tool_use"]
        backlog.begin(None)
        backlog.add("assistant", markup.text_of(blocks).replace("[REDACTED]", ""), final=not uses)
        for use in uses:
            # No result is ever written, so a call has to be taken as done.
            backlog.call(call := tools.call(use["name"], use.get("input")))
            tools.finish(call, "", backlog.session.cwd)
    elif row.get("type") != "turn_ended":
        backlog.unknown(row.get("type") or row.get("role"))


def _time(text: str) -> str:
    """`Monday, Apr 6, 2026, 3:07 PM (UTC+2)` as ISO 8601. `strptime` would want the month in the user's language."""
    if not (found := TIMESTAMP.search(text)):
        return ""
    month, day, year, hour, minute, half, sign, hours, minutes = found.groups()
    date = f"{year}-{MONTHS.find(month) // 3 + 1:02}-{day:0>2}"
    return f"{date}T{int(hour) % 12 + 12 * (half == 'P'):02}:{minute}{sign or '+'}{hours or 0:0>2}:{minutes or '00'}"
