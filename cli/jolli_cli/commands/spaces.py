import click

from jolli_cli.app import App, format_option, with_app
from jolli_server.features.space.wire import Space
from jolli_server.methods.registry import Params
from jolli_server.methods.space import spaces


@click.command("spaces")
@format_option("text")
@with_app
def command(app: App, form: str) -> None:
    """List the Spaces that you can see."""
    result = app.call(spaces, Params())
    if form == "json":
        app.json(result)
    elif result.spaces:
        table(app, result.spaces, result.default_space_id)
    else:
        app.echo("You are in no Space yet. An admin can add you to one.")


def table(app: App, rows: list[Space], default: int | None = None) -> None:
    width = max((len(space.slug) for space in rows), default=0)
    for space in rows:
        marks = [f"id {space.id}", *["read only"] * (not space.can_contribute), *["default"] * (space.id == default)]
        slug = app.style(f"  {space.slug:{width}} ", bold=True)
        app.line(slug, app.style(space.name), app.style(f"({', '.join(marks)})", dim=True))
