import click

from jolli_cli.app import App, with_app


@click.command("mcp")
@click.option("--reindex", is_flag=True, help="Build the search index again, and exit.")
@with_app
def command(app: App, reindex: bool) -> None:
    """Serve memories to a coding agent.

    It speaks the Model Context Protocol on standard input and output. `jolli enable` registers it with your agents.
    """
    if reindex:
        from jolli_server.methods import registry, search
        from jolli_server.render import count

        app.echo(f"Indexed {count(app.call(search.reindex, registry.Params()).memories, 'memory', 'memories')}.")
        return
    from jolli_server.transports.mcp import serve_stdio

    raise click.exceptions.Exit(serve_stdio(app.folder, app.env))
