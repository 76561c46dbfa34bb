import click

from jolli_cli.app import App, with_app
from jolli_server.errors import JolliError
from jolli_server.methods.recall import BriefingParams, briefing


@click.command("briefing")
@click.option("--hook", is_flag=True, help="Answer an agent's SessionStart hook. It never fails the session.")
@with_app
def command(app: App, hook: bool) -> None:
    """Show what an agent is told when its session starts.

    It is at most 500 tokens about the current branch: key decisions, open follow-ups and plans.
    """
    try:
        text = app.call(briefing, BriefingParams(only_if_enabled=hook)).markdown
    except (JolliError, OSError):
        if hook:  # Some agents run the hook in every folder.
            return
        raise
    if not hook:
        app.markdown(text or "There is no briefing: this is a shared branch, or it has no memories yet.")
    elif text:
        app.json({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}})
