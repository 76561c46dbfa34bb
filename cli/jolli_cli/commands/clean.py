import click

from jolli_cli.app import App, with_app
from jolli_server import render
from jolli_server.methods.status import CleanParams, clean


@click.command("clean")
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask. Needed when there is no terminal.")
@with_app
def command(app: App, dry_run: bool, yes: bool) -> None:
    """Remove expired caches, and what a crash left.

    It never removes a memory, a conversation or unfinished work.
    """
    leftovers = app.call(clean, CleanParams(dry_run=True)).leftovers
    for kind in leftovers:
        app.echo(f"{kind.what}: {render.count(kind.files, 'file')}, {-(-kind.bytes // 1000):,} kB")
    if not leftovers:
        app.echo("There is nothing to remove.")
    elif not dry_run:
        app.confirm("Remove these?", yes=yes)
        removed = app.call(clean, CleanParams(dry_run=False)).leftovers
        app.echo(f"Removed {render.count(sum(kind.files for kind in removed), 'file')}.")
