import click

from jolli_cli import review
from jolli_cli.app import App, with_app
from jolli_server.methods.edit import ForgetParams, forget

_RELATIONS = {"chosen": "", "source": "(an earlier form of it)", "successor": "(carries its text)"}


@click.command("forget")
@click.argument("rev")
@review.yes_option
@review.dry_run_option
@with_app
def command(app: App, rev: str, yes: bool, dry_run: bool) -> None:
    """Remove a memory for good.

    Its text and conversation leave this machine, under every hash that the change has had, and are not captured,
    imported or synced again. The commit itself stays.
    """
    preview = app.call(forget, ForgetParams(commit=rev))
    for memory in preview.memories:
        hash, relation = app.style(memory.commit_hash[:8], fg="yellow"), _RELATIONS[memory.relation]
        app.line(hash, app.style(f"{memory.subject} {relation}".strip()))
    for sentence in preview.remains:
        app.echo(sentence, bold=True)
    if dry_run:
        return app.echo(preview.message)
    app.confirm(preview.question, yes=yes)
    return app.echo(app.call(forget, ForgetParams(commit=preview.commit_hash, yes=True)).message)
