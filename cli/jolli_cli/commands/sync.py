import click

from jolli_cli.app import App, with_app
from jolli_server.features.sync import SyncResult
from jolli_server.methods.sync import SyncParams, sync

_ROWS = 20


@click.command("sync")
@click.option("--remote", metavar="NAME", default="", help="The git remote to use from now on. At first, origin.")
@click.option("--dry-run", is_flag=True, help="Show what would be received and published.")
@click.option("-y", "--yes", is_flag=True, help="Publish without asking. Needed when there is no terminal.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@with_app
def command(app: App, remote: str, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Exchange memories with your team, through a git remote.

    Only memories of commits that the remote has are published, and never conversation.
    """
    result = app.call(sync, SyncParams(remote=remote, dry_run=dry_run, yes=yes, unattended=not app.interactive))
    if as_json:
        app.json(result)
        raise click.exceptions.Exit(result.state == "unconfirmed")
    _show(app, result, everything=dry_run)
    if result.state == "unconfirmed":
        app.confirm("Go ahead?", yes=False)
        app.echo(app.call(sync, SyncParams(remote=result.remote, yes=True)).message)


def _show(app: App, result: SyncResult, everything: bool) -> None:
    app.echo(result.message)
    rows = [("publish ", item.commit_hash, item.subject) for item in result.published]
    rows += [("withdraw", commit, "") for commit in result.withdrawn]
    rows += [("hide    ", commit, "") for commit in result.forgotten]
    for action, commit, subject in rows if everything else rows[:_ROWS]:
        app.line(" ", app.style(action, dim=True), app.style(commit[:8], fg="yellow"), app.style(subject))
    if len(rows) > _ROWS and not everything:
        app.echo(f"  and {len(rows) - _ROWS:,} more", dim=True)
    for item in result.skipped:
        app.warn(f"  skipped {item.path!r}: {item.reason}")
    if result.disclosure and result.state != "synced":
        app.echo(result.disclosure)
