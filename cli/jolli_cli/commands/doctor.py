import click

from jolli_cli.app import App, with_app
from jolli_cli.commands.status import print_checks
from jolli_server.methods.status import DoctorParams, doctor


@click.command("doctor")
@click.option("--fix", is_flag=True, help="Repair what needs no decision of yours.")
@click.option("--json", "as_json", is_flag=True, help="Print the checks as JSON.")
@with_app
def command(app: App, fix: bool, as_json: bool) -> None:
    """Prove that capture works, by running it.

    It makes no commit, and runs none of your own hooks. It exits with 1 if a check fails.
    """
    result = app.call(doctor, DoctorParams(fix=fix))
    if as_json:
        app.json(result)
    else:
        for fault in result.fixed:
            app.line(app.style("Fixed:", fg="green"), app.style(fault.detail))
        print_checks(app, result.checks)
    if not result.healthy:
        raise click.exceptions.Exit(1)
