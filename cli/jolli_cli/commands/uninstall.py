import click

from jolli_cli.app import App, with_app
from jolli_server.methods.install import UninstallParams, uninstall


@click.command("uninstall")
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@with_app
def command(app: App, dry_run: bool, yes: bool) -> None:
    """Take Jolli out of every repository and agent. Memories and settings stay."""
    plan = app.call(uninstall, UninstallParams(preview=True))
    going = [*(f"Hooks and agent entries in {root}" for root in plan.repositories), *plan.also]
    for title, lines in (("To remove", going), ("To keep", plan.kept)):
        app.echo(title, bold=True)
        for line in lines:
            app.echo(f"  {line}")
    if dry_run:
        return
    app.confirm("Go ahead?", yes=yes)
    problems = app.call(uninstall, UninstallParams(preview=False)).problems
    for problem in problems:
        app.warn(problem)
    if problems:
        raise click.exceptions.Exit(1)
    app.echo("Removed. The program itself goes with the tool that installed it: `pipx uninstall jolli-server`.")
