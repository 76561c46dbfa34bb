import click
from msgspec.structs import replace

from jolli_cli import review
from jolli_cli.app import App, with_app
from jolli_server import render
from jolli_server.methods.ship import CreatePRParams, create_pr

_DONE = {"create": "Opened", "update": "Updated", "unchanged": "Nothing to change in"}


@click.command("pr")
@click.option("--base", default="", metavar="BRANCH", help="The branch to merge into, if not the default one.")
@click.option("--title", help="The title of a new pull request.")
@click.option("--draft", is_flag=True, help="Open it as a draft.")
@review.yes_option
@review.dry_run_option
@with_app
def command(app: App, base: str, title: str | None, draft: bool, yes: bool, dry_run: bool) -> None:
    """Open or update this branch's pull request.

    It needs GitHub's `gh`, signed in, and the branch pushed. An update changes only the text between jolli's markers.
    """
    params = CreatePRParams(base_branch=base, title=title, draft=draft)
    result = app.call(create_pr, params)
    app.markdown(f"# {render.plain(result.title)}\n\n{result.body}")
    app.echo()
    review.warn(app, result.warnings)
    if result.action != "unchanged":
        if dry_run:
            return
        body = review.approved(app, result.question, result.body, yes=yes, extension=".md")
        result = app.call(create_pr, replace(params, title=result.title, body=body, yes=True))
    app.echo(f"{_DONE[result.action]} {result.url}")
