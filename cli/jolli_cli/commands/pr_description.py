import click

from jolli_cli import review
from jolli_cli.app import App, format_option, with_app
from jolli_server.errors import JolliError
from jolli_server.methods.ship import DescriptionParams, pr_description


@click.command("pr-description")
@click.option("--base", default="", metavar="BRANCH", help="The branch to merge into, if not the default one.")
@click.option("--arg-stdin", is_flag=True, help="Read the base branch from standard input.")
@click.option("--no-markers", is_flag=True, help="Leave out the markers that let `jolli pr` update the text.")
@click.option(
    "--timeout",
    type=click.FloatRange(0),
    default=120,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for memories that are still being written.",
)
@format_option("md")
@with_app
def command(app: App, base: str, arg_stdin: bool, no_markers: bool, timeout: float, form: str) -> None:
    """Print a pull request's title and description.

    They come from this branch's memories, and hold no private conversation. Nothing is published.
    """
    base = app.stdin.read().lstrip("\ufeff").strip() if arg_stdin else base
    try:
        result = app.call(
            pr_description, DescriptionParams(base_branch=base, include_markers=not no_markers, timeout=timeout)
        )
    except JolliError as error:
        if form == "json":
            app.json({"type": "error", "message": str(error)})
        raise
    if form == "json":
        return app.json(result)
    app.markdown(f"# {result.title}\n\n{result.body}")
    return review.warn(app, result.warnings)
