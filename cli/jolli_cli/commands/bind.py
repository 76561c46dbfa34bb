import click

from jolli_cli.app import App, format_option, with_app
from jolli_server.methods.space import BindParams, bind


@click.command("bind")
@click.option("--space", required=True, metavar="SPACE", help="A slug, name or id from `jolli spaces`.")
@format_option("text")
@with_app
def command(app: App, space: str, form: str) -> None:
    """Choose the Space that this repository pushes to."""
    result = app.call(bind, BindParams(space))
    if form == "json":
        app.json(result)
    else:
        app.echo(result.message)
