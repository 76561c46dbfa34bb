import click

from jolli_cli.app import App, with_app
from jolli_server.methods.telemetry import TelemetryParams, telemetry


@click.command("telemetry")
@click.argument("action", type=click.Choice(["status", "off", "inspect"]), default="status")
@with_app
def command(app: App, action: str) -> None:
    """Confirm that jolli collects no usage data.

    `inspect` prints what would be sent, as JSON. `off` has nothing to turn off.
    """
    result = app.call(telemetry, TelemetryParams())
    if action == "inspect":
        app.json(result)
    else:
        app.echo(result.message)
