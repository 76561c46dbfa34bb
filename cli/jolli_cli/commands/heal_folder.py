import click

from jolli_cli.app import App, with_app
from jolli_server import render
from jolli_server.methods.export import heal_folder
from jolli_server.methods.registry import Params


@click.command("heal-folder")
@with_app
def command(app: App) -> None:
    """Restore missing files in the Memory Bank.

    It calls no model, and leaves alone any page that you edited.
    """
    result = app.call(heal_folder, Params())
    if result.restored:
        app.echo(f"Restored {render.count(len(result.restored), 'page')} in {result.folder}")
    else:
        app.echo(f"No page is missing from {result.folder}")
