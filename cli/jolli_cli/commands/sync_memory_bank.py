import click
from msgspec.structs import replace

from jolli_cli.app import App, with_app
from jolli_server.features.bank_sync import BankSyncResult
from jolli_server.features.bank_sync.conflicts import Choice
from jolli_server.methods.bank_sync import BankSyncParams, sync_memory_bank


@click.command("sync-memory-bank")
@click.option("--remote", metavar="URL", default="", help="A private git repository, to use from now on.")
@click.option("--transcripts", is_flag=True, help="Include redacted conversations this time.")
@click.option(
    "--resolve",
    type=(str, click.Choice(["mine", "theirs", "model"])),
    metavar="FILE HOW",
    multiple=True,
    help="Settle a conflict. HOW is mine, theirs, or model to have the model combine them.",
)
@click.option("--status", is_flag=True, help="Show the state, without reaching the remote.")
@click.option("--dry-run", is_flag=True, help="Show what would be uploaded and downloaded.")
@click.option("-y", "--yes", is_flag=True, help="Upload without asking. Needed when there is no terminal.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@with_app
def command(app: App, remote: str, resolve: tuple[tuple[str, Choice], ...], as_json: bool, **flags: bool) -> None:
    """Keep your Memory Bank the same on all your devices.

    It goes through a private git remote of your own.
    """
    params = replace(BankSyncParams(remote=remote, resolve=dict(resolve), unattended=not app.interactive), **flags)
    result = app.call(sync_memory_bank, params)
    if as_json:
        app.json(result)
    else:
        _show(app, result, files=params.dry_run or result.unconfirmed)
        if result.unconfirmed:
            app.confirm("Go ahead?", yes=False)
            _show(app, result := app.call(sync_memory_bank, replace(params, resolve={}, yes=True)), files=False)
    raise click.exceptions.Exit(result.unconfirmed or result.state == "offline")


def _show(app: App, result: BankSyncResult, files: bool) -> None:
    app.echo(result.message)
    for action, paths in (("upload  ", result.uploads), ("download", result.downloads)) if files else ():
        for path in paths[:10] + ["…"] * (len(paths) > 10):
            app.line(" ", app.style(action, dim=True), app.style(path))
    for conflict in result.conflicts:
        app.line(" ", app.style(conflict.path, fg="yellow"), app.style(f"(theirs: {conflict.theirs})", dim=True))
    if result.conflicts:
        app.echo("Settle each with `--resolve FILE mine`, `theirs` or `model`.")
    for item in result.skipped:
        app.warn(f"  skipped {item.path!r}: {item.reason}")
