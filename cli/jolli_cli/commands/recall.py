from typing import Any

import click
import msgspec

from jolli_cli.app import App, format_option, with_app
from jolli_server.errors import JolliError
from jolli_server.methods.recall import (
    BranchesParams,
    RecallParams,
    RecallTextParams,
    list_branches,
    recall,
    recall_text,
)


@click.command("recall")
@click.argument("words", nargs=-1, metavar="[BRANCH | WORDS]")
@click.option("--full", is_flag=True, help="Every topic, plan and note, as Markdown.")
@click.option("--output", metavar="FILE", help="Write to this file. Implies --full.")
@click.option("--catalog", is_flag=True, help="List the branches that have memories.")
@click.option("--depth", type=int, metavar="N", help="Only the newest N commits.")
@click.option(
    "--budget", default=BranchesParams().budget, show_default=True, metavar="TOKENS", help="Limit the output."
)
@click.option("--include-transcripts", is_flag=True, help="Add the redacted conversations. Implies --full.")
@click.option("--no-plans", "include_plans", flag_value=False, default=True, help="Leave plans out.")
@click.option("--arg-stdin", is_flag=True, help="Read the branch or words from standard input.")
@format_option("md", "md is the same as --full.", default=False)
@with_app
def command(
    app: App, /, words: tuple[str, ...], full: bool, output: str, catalog: bool, arg_stdin: bool, form: str, **rest: Any
) -> None:
    """Recall what was decided on a branch.

    With no argument it is the current branch. Words pick a branch out: `jolli recall webhook` finds
    feature/webhook-retries. A merged, renamed or deleted branch can still be recalled.
    """
    if arg_stdin and words:
        raise click.UsageError("Give the branch as an argument or with --arg-stdin, not both.")
    rest["branch"] = app.stdin.read() if arg_stdin else " ".join(words)
    if form == "json":
        text = _json(app, RecallParams(**rest), catalog)
    else:
        text = app.call(
            recall_text, RecallTextParams(**rest, full=bool(full or output or form), catalog=catalog)
        ).markdown
    if output:
        app.save(output, text)
    else:
        (app.line if form == "json" else app.markdown)(text)


def _json(app: App, params: RecallParams, catalog: bool) -> str:
    """Compact, as indenting would overrun the budget."""
    try:
        result = app.call(list_branches, BranchesParams(budget=params.budget)) if catalog else app.call(recall, params)
    except JolliError as error:
        app.json({"type": "error", "message": str(error)})
        raise click.exceptions.Exit(1) from None
    return msgspec.json.encode(result).decode()
