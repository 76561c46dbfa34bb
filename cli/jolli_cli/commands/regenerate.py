import click

from jolli_cli.app import App, with_app
from jolli_server import render
from jolli_server.methods.queue import RegenerateParams, regenerate


@click.command("regenerate")
@click.argument("rev")
@with_app
def command(app: App, rev: str) -> None:
    """Have the model write a memory again.

    REV is a list position, a hash or a git revision. What a person wrote in the memory stays.
    """
    app.markdown(render.memory(app.call(regenerate, RegenerateParams(commit=rev))))
