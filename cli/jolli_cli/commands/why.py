import re

import click

from jolli_cli.app import App, format_option, with_app
from jolli_server.features.why import markdown
from jolli_server.methods.why import WhyParams, why


@click.command("why")
@click.argument("place", type=click.Path(readable=False), metavar="FILE[:LINE[-LINE]]")
@click.option("--limit", default=WhyParams("").limit, show_default=True, help="The most reasons to show.")
@format_option("md")
@with_app
def command(app: App, place: str, limit: int, form: str) -> None:
    """Explain why some code is as it is.

    For lines, it shows the topics that they were written under, with the decisions and what was ruled out. For a whole
    file, it shows the decisions that are still alive in it.
    """
    params = WhyParams(place, limit=limit)
    # A column, as compilers print it, is passed over.
    if lines := re.fullmatch(r"(.+?):([0-9]{1,9})(?:-([0-9]{1,9})|:[0-9]+)?:?", place):
        params = WhyParams(lines[1], int(lines[2]), int(lines[3]) if lines[3] else None, limit=limit)
    result = app.call(why, params)
    if form == "json":
        app.json(result)
    else:
        app.markdown(markdown(result))
