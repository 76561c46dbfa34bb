import click

from jolli_cli.app import App, with_app
from jolli_server.methods.space import BindParams, bind


@click.command("bind")
@click.option("--space", required=True, metavar="SPACE", help="A slug, name or id from `jolli spaces`.")
@click.option("--format", "format", type=click.Choice(["text", "json"]), default="text", help="How to print it.")
@with_app
def command(app: App, space: str, format: str) -> None:
    """Choose the Space that this repository pushes to."""
    result = app.call(bind, BindParams(space))
    if format == "json":
        app.json(result)
    else:
        app.echo(result.message)
