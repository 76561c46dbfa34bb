import tempfile
from typing import Any

import click
import msgspec

from jolli_cli import memory_form, review
from jolli_cli.app import App, with_app
from jolli_server.errors import BadInput, JolliError
from jolli_server.features.edit import Editable, TopicEdit
from jolli_server.methods.edit import EditParams, edit


@click.command("edit")
@click.argument("rev")
@click.option("--recap", help="The new recap.")
@click.option("--topic", "number", type=int, metavar="N", help="The topic that the options below change.")
@click.option("--add", is_flag=True, help="Make them a new topic instead.")
@click.option("--title", help="Its title.")
@click.option("--why", "trigger", help="Why the change was needed.")
@click.option("--decisions", help="What was chosen and rejected, and why.")
@click.option("--implementation", "response", help="What was done.")
@click.option("--follow-ups", "todo", help="What is left to do.")
@click.option("--category", help="Its category.")
@click.option("--quote", type=int, metavar="N", multiple=True, help="Store private passage N in the memory, to share.")
@click.option("--unquote", type=int, metavar="N", multiple=True, help="Make passage N private again.")
@click.option("--remove", is_flag=True, help="Remove the topic.")
@click.option("--show", is_flag=True, help="Print what can be edited, with its numbers, and stop.")
@with_app
def command(app: App, rev: str, recap: str | None, number: int | None, add: bool, show: bool, **fields: Any) -> None:
    """Correct a memory, in your editor or with options.

    No model rewords what you write, and it follows the commit through rewrites and sync. Earlier revisions stay in the
    history: `jolli forget` is what removes text.
    """
    seen = app.call(edit, EditParams(commit=rev))
    review.warn(app, seen.warnings)
    change = msgspec.convert(fields, TopicEdit)
    changes = [change] * (add or change != TopicEdit())
    if show:
        return app.echo(memory_form.write(seen))
    if changes and (number is not None if add else number is None and len(seen.topics) != 1):
        raise BadInput("Say which topic to change, with either --topic N or --add.", "--show lists them.")
    change.number = None if add else 1 if number is None else number
    if changes or recap is not None:
        result = app.call(
            edit, EditParams(commit=seen.commit_hash, revision=seen.revision, recap=recap, topics=changes)
        )
    else:
        result = _in_editor(app, seen)
    return app.echo(f"Saved the memory of {result.commit_hash[:8]}." if result.changed else "Nothing changed.")


def _in_editor(app: App, seen: Editable) -> Editable:
    if not (app.interactive or app.env.get("VISUAL") or app.env.get("EDITOR")):
        raise BadInput("There is no terminal to open an editor at.", "Pass the changes as options: see --help.")
    text = memory_form.write(seen)
    while True:
        text = review.edited(app, text, ".toml")
        try:
            return app.call(edit, memory_form.read(text, seen))
        except JolliError as error:
            app.warn(f"Error: {error}")
            if not (app.interactive and click.confirm("Go back to your editor?", default=True)):
                with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".toml", delete=False) as kept:
                    kept.write(text)
                raise BadInput("Nothing was saved.", f"What you wrote is in {kept.name}") from None
