import click

from jolli_cli import review
from jolli_cli.app import App, with_app
from jolli_server.methods.ship import CommitMessageParams, CommitParams, commit, commit_message


@click.command("commit")
@click.option("-m", "--message", help="Use this message instead.")
@click.option("--amend", is_flag=True, help="Replace the last commit, with a message for the whole change.")
@review.yes_option
@review.dry_run_option
@with_app
def command(app: App, message: str | None, amend: bool, yes: bool, dry_run: bool) -> None:
    """Commit what is staged, with a message to review.

    The message comes from the staged diff alone, in the style of recent ones. Your hooks and signing run as usual.
    """
    warnings = []
    if message is None:
        proposal = app.call(commit_message, CommitMessageParams(amend=amend))
        message, warnings = proposal.message, proposal.warnings
    elif amend:
        warnings = app.call(commit, CommitParams(message=message, amend=True)).warnings
    app.echo(message if dry_run else f"{message}\n")
    review.warn(app, warnings)
    if dry_run:
        return
    message = review.approved(app, "Amend the last commit?" if amend else "Commit?", message, yes=yes)
    result = app.call(commit, CommitParams(message=message, amend=amend, yes=True))
    app.echo(result.output)
    if result.undo:
        app.echo(f"To undo: {result.undo}")
