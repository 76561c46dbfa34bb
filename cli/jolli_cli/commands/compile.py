import click

from jolli_cli.app import App, format_option, with_app
from jolli_server.methods.wiki import CompileParams, compile


@click.command("compile")
@click.option("--rebuild", is_flag=True, help="Discard the wiki, and fold every memory again.")
@format_option("text")
@with_app
def command(app: App, rebuild: bool, form: str) -> None:
    """Fold this repository's memories into a wiki.

    There is one page for each theme, under _wiki/ in the Memory Bank. This also happens after each commit.
    """
    result = app.call(compile, CompileParams(rebuild=rebuild))
    if form == "json":
        return app.json(result)
    app.echo(result.message)
    if not result.pages:
        return None
    app.echo(f"Start at {result.folder}/_index.md" if result.folder else "No files: `storageMode` is `orphan`.")
    for name in result.edited:
        app.warn(f"{name} was edited, so it was left alone. To start it afresh, delete it and compile again.")
    return app.warn(result.notice) if result.notice else None
