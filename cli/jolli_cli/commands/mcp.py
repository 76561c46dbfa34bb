import click

from jolli_cli.app import App, with_app


@click.command("mcp")
@with_app
def command(app: App) -> None:
    """Serve memories to a coding agent.

    It speaks the Model Context Protocol on standard input and output. `jolli enable` registers it with your agents.
    """
    from jolli_server.transports.mcp import serve_stdio

    raise click.exceptions.Exit(serve_stdio(app.folder, app.env))
