import click
from msgspec.structs import replace

from jolli_cli import review
from jolli_cli.app import App, with_app
from jolli_server.methods.ship import SquashParams, squash


@click.command("squash")
@click.argument("commits", metavar="[COUNT | OLDEST]", nargs=-1)
@click.option("-m", "--message", help="Use this message instead of a proposed one.")
@click.option("--push", is_flag=True, help="Then force-push the branch, with a lease.")
@review.yes_option
@review.dry_run_option
@with_app
def command(app: App, commits: tuple[str, ...], message: str | None, push: bool, yes: bool, dry_run: bool) -> None:
    """Make one commit and one memory of the last few.

    Give how many, or the oldest of them. With neither, it takes all of the branch's own commits. Staged and unstaged
    work stays as it is.
    """
    params = SquashParams(commits=list(commits), message=message, push=push)
    if len(commits) == 1 and commits[0].isdecimal() and len(commits[0]) < 7:
        params = replace(params, commits=[], count=int(commits[0]))
    preview = app.call(squash, params)
    for source in preview.commits:
        app.line(
            app.style(source.commit_hash[:8], fg="yellow"), app.style(source.subject + " (pushed)" * source.pushed)
        )
    app.echo("\nbecome one commit:\n", dim=True)
    app.echo(f"{preview.message}\n")
    review.warn(app, preview.warnings)
    if dry_run:
        return
    message = review.approved(app, preview.question, preview.message, yes=yes)
    result = app.call(squash, replace(params, message=message, head=preview.head, yes=True))
    app.echo(f"Squashed into {result.commit_hash[:8]}{f', and pushed to {result.push_to}' * result.pushed}.")
    app.echo(f"To undo{' here' * result.pushed}: {result.undo}")
    if result.push_error:
        raise click.ClickException(app.style(result.push_error))
