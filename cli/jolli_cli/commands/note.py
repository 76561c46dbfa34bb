import click

from jolli_cli.app import App, with_app
from jolli_server.methods.notes import AddNoteParams, NotesParams, RemoveNoteParams, add_note, notes, remove_note


@click.group("note")
def command() -> None:
    """Keep a note for the next commit's memory."""


@command.command("add")
@click.argument("text", nargs=-1)
@click.option("--file", metavar="PATH", help="Use this Markdown file, as it is when you commit.")
@click.option("--title", default="", help="By default, the first heading or line.")
@click.option("--pin", is_flag=True, help="Send it with every commit until it is unpinned.")
@click.option("--json", "as_json", is_flag=True, help="Print the note as JSON.")
@with_app
def add(app: App, text: tuple[str, ...], file: str | None, title: str, pin: bool, as_json: bool) -> None:
    """Add TEXT, or a Markdown file, as a note. `-` reads standard input."""
    words = app.stdin.read() if text == ("-",) else " ".join(text)
    if not file and len(text) == 1 and words.lower().endswith((".md", ".markdown")) and text != ("-",):
        file, words = (words, "") if " " not in words or app.path(words).is_file() else (None, words)
    note = app.call(
        add_note, AddNoteParams(text=words, file=str(app.path(file)) if file else "", title=title, pinned=pin)
    )
    if as_json:
        return app.json(note)
    return app.echo(f"Added note {note.id}. It goes with {'every' if note.pinned else 'the next'} commit.")


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print the notes, with their text, as JSON.")
@with_app
def list_(app: App, as_json: bool) -> None:
    """List the notes that wait for a commit, and the pinned ones."""
    result = app.call(notes, NotesParams())
    if as_json:
        app.json(result)
    elif not result.notes:
        app.echo("No note is waiting. Add one with `jolli note add TEXT`.")
    for note in () if as_json else result.notes:
        about = ", ".join(filter(None, ["pinned" * note.pinned, note.file]))
        app.line(
            app.style(note.id, fg="yellow"), app.style(note.title), *[app.style(f"({about})", dim=True)] * bool(about)
        )


@command.command("remove")
@click.argument("id")
@with_app
def remove(app: App, id: str) -> None:
    """Remove a waiting or pinned note. The start of its ID is enough."""
    app.echo(f"Removed note {app.call(remove_note, RemoveNoteParams(id=id)).id}.")
