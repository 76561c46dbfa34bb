import click

from jolli_cli.app import App, with_app
from jolli_server.features.pending import Pending, PendingConversation, State
from jolli_server.methods import pending as methods
from jolli_server.methods.pending import ChoiceParams, PendingParams, PinParams

_BOXES = {"included": "[x]", "left-out": "[-]", "candidate": "[ ]"}
Ids = tuple[str, ...]


@click.command("pending")
@click.option("--leave-out", metavar="ID", multiple=True, help="Keep this out of every new memory.")
@click.option("--pull-in", metavar="ID", multiple=True, help="Put this back, or send a candidate with the next commit.")
@click.option("--pin", metavar="ID", multiple=True, help="Send this plan or note with every commit.")
@click.option("--unpin", metavar="ID", multiple=True, help="Stop doing so.")
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
@with_app
def command(app: App, leave_out: Ids, pull_in: Ids, pin: Ids, unpin: Ids, as_json: bool) -> None:
    """Show what the next commit's memory would hold, and why.

    It looks at the staged changes, or else at all uncommitted ones. The start of an ID is enough.
    """
    result = None
    for method, ids in ((methods.leave_out, leave_out), (methods.pull_in, pull_in)):
        result = app.call(method, ChoiceParams(ids=list(ids))) if ids else result
    for pinned, ids in ((True, pin), (False, unpin)):
        result = app.call(methods.pin, PinParams(ids=list(ids), pinned=pinned)) if ids else result
    result = result or app.call(methods.pending, PendingParams())
    if as_json:
        app.json(result)
    else:
        _show(app, result)


def _show(app: App, result: Pending) -> None:
    app.echo(result.headline)
    _conversations(app, "Conversations", result.conversations)
    if result.files and not result.conversations:
        app.echo("\nNo conversation: nothing links a recent session to these changes.")
    for heading, items in (("Plans", result.plans), ("Notes", result.notes), ("References", result.references)):
        if items:
            app.echo(f"\n{heading}", bold=True)
        for item in items:
            is_unsaid = item.pinned and item.why != "pinned"
            _row(app, 1, item.state, item.id, item.title, item.why + ", pinned" * is_unsaid)
    _conversations(app, "Candidates", result.candidates, explained=False)
    if result.conversations or result.candidates or result.plans or result.notes:
        app.echo("\n[x] included  [-] left out  [ ] candidate. Change with --leave-out ID or --pull-in ID.", dim=True)
    for problem in result.problems:
        app.warn(f"Not read: {problem}")


def _conversations(app: App, heading: str, conversations: list[PendingConversation], explained: bool = True) -> None:
    if conversations:
        app.echo(f"\n{heading}", bold=True)
    for each in conversations:
        _row(app, 1, each.state, each.id, each.agent_title + " sub-agent" * each.subagent, each.session[:13])
        for turn in each.turns:
            _row(app, 2, turn.state, turn.id, turn.title, turn.why * explained)


def _row(app: App, depth: int, state: State, id: str, title: str, why: str) -> None:
    box = app.style("  " * depth + _BOXES[state], fg="green" if state == "included" else None)
    app.line(box, app.style(id, fg="yellow"), app.style(title), *[app.style(f"({why})", dim=True)] * bool(why))
