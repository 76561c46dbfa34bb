"""Letting a person read, and change, a text before it is used."""

from collections.abc import Iterable

import click

from jolli_cli.app import App

yes_option = click.option("-y", "--yes", is_flag=True, help="Go ahead without asking.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the preview, and stop.")


def warn(app: App, warnings: Iterable[str]) -> None:
    for warning in warnings:
        app.warn(warning)


def approved(app: App, question: str, text: str, *, yes: bool, extension: str = ".txt") -> str:
    """The text as the person wants it, once they agree."""
    if yes or not app.interactive:
        app.confirm(question, yes=yes)
        return text
    while True:
        answer = click.prompt(
            question,
            type=click.Choice(["y", "n", "e"], case_sensitive=False),
            default="n",
            prompt_suffix=" [y]es, [N]o or [e]dit: ",
            show_choices=False,
            show_default=False,
        )
        if answer == "n":
            raise click.Abort
        if answer == "y":
            return text
        text = edited(app, text + "\n", extension).strip()
        app.echo(f"\n{text}\n")


def edited(app: App, text: str, extension: str) -> str:
    editor = app.env.get("VISUAL") or app.env.get("EDITOR") or app.env.get("GIT_EDITOR")
    return click.edit(text, editor=editor, env=app.env, require_save=False, extension=extension) or ""
