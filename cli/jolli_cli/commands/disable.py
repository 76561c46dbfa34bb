import click

from jolli_cli.app import App, with_app
from jolli_server.methods.install import disable
from jolli_server.methods.registry import Params


@click.command("disable")
@with_app
def command(app: App) -> None:
    """Undo `jolli enable` in this repository. Its memories stay."""
    result = app.call(disable, Params())
    if result.was_enabled:
        app.echo(f"Jolli is disabled in {result.root}. Its memories are kept.")
    else:
        app.echo(f"Jolli was not enabled in {result.root}.")
    for problem in result.problems:
        app.warn(problem)
