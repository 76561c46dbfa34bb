import click

from jolli_cli.app import App, with_app


@click.command("serve")
@click.option("--stdio", is_flag=True, required=True, expose_value=False, help="Talk over standard input and output.")
@click.option("--clientProcessId", hidden=True, expose_value=False)  # Some LSP clients always add it.
@with_app
def command(app: App) -> None:
    """Serve an editor.

    It speaks JSON-RPC in the Language Server Protocol's framing, as protocol.md describes.
    """
    from jolli_server.transports.lsp import serve_stdio

    raise click.exceptions.Exit(serve_stdio(app.folder, app.env))
