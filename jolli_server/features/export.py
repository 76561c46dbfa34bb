"""Memories as Markdown files to hand to other people, so with no words from private conversations."""

from pathlib import Path

from jolli_server import render, summary
from jolli_server.context import home
from jolli_server.errors import BadInput
from jolli_server.features import memories
from jolli_server.files import write_changed
from jolli_server.records import Shape
from jolli_server.store import bank
from jolli_server.store.workspace import Workspace


class Exported(Shape):
    folder: str
    written: int
    unchanged: int
    message: str


class Healed(Shape):
    folder: str
    restored: list[str]
    """The pages that were written."""


def export(ws: Workspace, commit: str | None, project: str | None, output: str | None) -> Exported:
    name = project or bank.name_of(ws)
    if Path(name).name != name or name == "..":
        raise BadInput("A project's name cannot be a path.", "Use --output to choose the folder.")
    folder = ws.ctx.path(output) if output else home(ws.env) / "Documents" / "jollimemory" / name
    found = [memories.find(ws, commit)] if commit is not None else ws.index.recent(ws.index.count())
    written, lines = 0, []
    for done, stored in enumerate(found):
        if done % 500 == 499:
            ws.ctx.progress("Exporting", done, len(found))
        memory = stored.memory
        file = f"{memory.commit_hash[:8]}-{render.slug(memory.subject)}.md"
        written += write_changed(folder / file, render.memory(summary.shown(memory, stored.status)).encode())
        lines.append(f"- {memory.commit_date[:10]} [{memory.commit_hash[:8]}]({file}) {render.plain(memory.subject)}\n")
    if found and commit is None:
        write_changed(folder / "index.md", f"# Memories of {render.plain(name)}\n\n{''.join(lines)}".encode())
    message = f"Exported {render.count(len(found), 'memory', 'memories')} to {folder} ({written:,} changed)"
    return Exported(
        str(folder), written, len(found) - written, message if found else "There are no memories to export yet."
    )


def heal(ws: Workspace) -> Healed:
    if ws.settings.storage_mode == "orphan":
        raise BadInput("There is no Memory Bank: `storageMode` is `orphan`.", "Set it to `dual-write` to have one.")
    pages = bank.mirror(ws, everything=True)
    state = bank.state(ws)
    if state.problem:
        raise BadInput(f"{state.problem}.", "Mend that folder, or set `localFolder` to another.")
    return Healed(state.folder, list(map(str, pages)))
