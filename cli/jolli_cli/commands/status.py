import click

from jolli_cli.app import App, with_app
from jolli_server.features.health import Check
from jolli_server.methods.status import StatusParams, status

_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "failure": ("✗", "red")}


@click.command("status")
@click.option("--json", "as_json", is_flag=True, help="Print every field as JSON.")
@click.option("--refresh", is_flag=True, help="Read the agents' sessions afresh, and try the Memory Bank again.")
@with_app
def command(app: App, as_json: bool, refresh: bool) -> None:
    """Show the state of capture here, and what to do about any problem."""
    result = app.call(status, StatusParams(refresh=refresh))
    if as_json:
        app.json(result)
    else:
        app.echo(f"Jolli {result.version} in {result.root}", bold=True)
        print_checks(app, result.checks)


def print_checks(app: App, checks: list[Check]) -> None:
    width = max(len(check.name) for check in checks)
    for check in checks:
        mark, colour = _MARKS[check.level]
        app.line(
            " ", app.style(mark, fg=colour), app.style(f"{check.name:{width}} ", bold=True), app.style(check.detail)
        )
        if check.next_step:
            app.echo(" " * (width + 6) + check.next_step, dim=check.level == "ok")
