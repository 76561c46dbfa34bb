import click
from msgspec.structs import replace

from jolli_cli.app import App, format_option, with_app
from jolli_server.methods.queue import BackfillParams, backfill

_SHOWN = 20


@click.command("backfill")
@click.option("--last", type=click.IntRange(1, 10**9), default=20, metavar="N", help="Your last N commits here.")
@click.option("--all", "everything", is_flag=True, help="All of your commits on this branch.")
@click.option("--hashes", metavar="A,B", default="", help="These commits instead.")
@click.option("--dry-run", is_flag=True, help="Only list them, with the model calls that they take.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
@format_option("text")
@with_app
def command(app: App, last: int, everything: bool, hashes: str, dry_run: bool, yes: bool, form: str) -> None:
    """Give memories to commits from before `enable`.

    Each gets the sessions that are still on disk from its own time. With a provider, commits that have only a draft
    are summarised too. If it is interrupted, it resumes.
    """
    params = BackfillParams(last=last, all=everything, hashes=hashes.replace(",", " ").split(), dry_run=dry_run)
    if form == "json":
        return app.json(app.call(backfill, params))
    if dry_run or (app.interactive and not yes):
        plan = app.call(backfill, replace(params, dry_run=True))
        for commit in plan.commits if dry_run else plan.commits[-_SHOWN:]:
            app.line(app.style(f"  {commit.commit_hash[:8]}", fg="yellow"), app.style(commit.subject))
        app.echo(plan.message)
        if dry_run or not plan.commits:
            return None
        app.confirm("Go ahead?", yes=False)
    return app.echo(app.call(backfill, params).message)
