import click

from jolli_cli.app import App, with_app
from jolli_server.errors import BadInput, JolliError
from jolli_server.methods.configure import ConfigureParams, configure
from jolli_server.methods.install import enable, providers
from jolli_server.methods.queue import BackfillParams, backfill
from jolli_server.methods.registry import Params

_KINDS = {"hook": "hooks", "mcp": "MCP server", "skills": "skills"}


@click.command("enable")
@click.option("-y", "--yes", is_flag=True, help="Ask nothing.")
@with_app
def command(app: App, yes: bool) -> None:
    """Start keeping a memory of each commit in this repository.

    Adds git hooks, and sets up the coding agents that you have. Nothing shows in `git status`. It is safe to run again.
    """
    result = app.call(enable, Params())
    app.echo(f"Jolli is {'still ' * result.already}enabled in {result.root}", bold=True)
    parts = {} if result.git_hooks.missing else {"Git": ["hooks"]}
    for state in result.hosts:
        if state.installed:
            parts.setdefault(state.title, []).append(_KINDS[state.kind])
    for title, kinds in parts.items():
        app.line(app.style("  ✓", fg="green"), app.style(f"{title}: {', '.join(kinds)}"))
    for note in result.notes:
        app.line(app.style("  !", fg="yellow"), app.style(note))
    if app.interactive and not yes:
        _choose_provider(app)
        if not result.already:
            _offer_backfill(app)
    app.echo("\nMake a commit, then read its memory with `jolli view --commit 1`.")


def _choose_provider(app: App) -> None:
    offer = app.call(providers, Params())
    if offer.chosen:
        return
    app.echo(f"\n{offer.question}", bold=True)
    for number, choice in enumerate(offer.choices, 1):
        app.line(f"  {number}.", app.style(choice.label), app.style(f"({choice.detail})", dim=True))
    last = len(offer.choices)
    while True:
        choice = offer.choices[click.prompt("Choose", last, type=click.IntRange(1, last)) - 1]
        answers = {
            ask.key: click.prompt(ask.prompt, "" if ask.optional else None, hide_input=ask.secret, show_default=False)
            for ask in choice.questions
        }
        try:
            app.call(configure, ConfigureParams(set=choice.settings | {k: v for k, v in answers.items() if v}))
            app.echo("Saved. Change it at any time with `jolli configure`.")
            return
        except BadInput as error:
            app.warn(str(error))


def _offer_backfill(app: App) -> None:
    try:
        plan = app.call(backfill, BackfillParams(dry_run=True))
    except JolliError:
        return  # Capture is on all the same, and `jolli backfill` will name the obstacle.
    if plan.commits:
        app.echo(f"\nYour recent history: {plan.message}")
        if click.confirm("Do that now?"):
            app.echo(app.call(backfill, BackfillParams()).message)
