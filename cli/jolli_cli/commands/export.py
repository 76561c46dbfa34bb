import click

from jolli_cli.app import App, with_app
from jolli_server.methods.export import ExportParams, export


@click.command("export")
@click.option("--commit", metavar="REV", help="Only this memory: a list position, a hash or a git revision.")
@click.option("--project", metavar="NAME", help="The folder's name in ~/Documents/jollimemory.")
@click.option("--output", metavar="DIR", help="Write to this folder instead.")
@with_app
def command(app: App, commit: str | None, project: str | None, output: str | None) -> None:
    """Write memories as Markdown files to share.

    They go to ~/Documents/jollimemory/<repository>/, with an index. Words from private conversations are left out.
    """
    result = app.call(export, ExportParams(commit=commit, project=project, output=output and str(app.path(output))))
    app.echo(result.message)
