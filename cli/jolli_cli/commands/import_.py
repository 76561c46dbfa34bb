import click

from jolli_cli.app import App, with_app
from jolli_server.methods.importing import ImportParams, import_


@click.command("import")
@click.argument("folder", default="", metavar="[FOLDER]")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@with_app
def command(app: App, folder: str, as_json: bool) -> None:
    """Bring in memories from a Memory Bank, or from the original Jolli.

    With FOLDER, restore this repository's memories from that Memory Bank. Without it, read the original's branch,
    database and Memory Bank, as also happens by itself on first use.
    """
    result = app.call(import_, ImportParams(folder=folder and str(app.path(folder))))
    if as_json:
        return app.json(result)
    app.echo(result.message)
    for line in [*(f"  skipped {item}" for item in result.skipped), *filter(None, [result.warning])]:
        app.warn(line)
    return None
