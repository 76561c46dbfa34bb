import re
from typing import Any

import click

from jolli_cli.app import App, as_json, format_option, with_app
from jolli_server import render
from jolli_server.errors import JolliError
from jolli_server.features.search.documents import Hit, Results
from jolli_server.methods.search import SearchParams, search

_LABELS = {"trigger": "why", "response": "implementation", "todo": "follow-ups", "evidence": "conversation"}
"""As `jolli view` calls these fields."""
_STATUS_COLOURS = {"current": "green", "unmerged": "cyan", "reverted": "red"}


@click.command("search")
@click.argument("words", nargs=-1)
@click.option("--since", metavar="WHEN", help="Only since this ISO date, or this long ago: 7d, 2w, 1m, 3y.")
@click.option("--branch", metavar="NAME", help="Only work that was done on this branch.")
@click.option("--file", metavar="PATH", help="Only work that touched this file or folder.")
@click.option("--author", metavar="TEXT", help="Only authors with this in their name or address.")
@click.option("--type", type=click.Choice(["commit", "topic"]), help="Only commits, or only wiki pages.")
@click.option("--limit", type=int, default=20, show_default=True, help="Most hits.")
@click.option("--budget", type=int, metavar="TOKENS", help="Most tokens of output.")
@click.option("--hashes", metavar="A,B", default="", help="Show the whole topics of these commits.")
@click.option("--all-repos", is_flag=True, help="Search every repository in the Memory Bank.")
@format_option("text", "Default: text at a terminal, else json.", default=False)
@click.option("--output", metavar="FILE", help="Write to this file.")
@click.option("--arg-stdin", is_flag=True, help="Read the words from standard input.")
@with_app
def command(
    app: App, words: tuple[str, ...], hashes: str, form: str | None, output: str | None, arg_stdin: bool, **rest: Any
) -> None:
    """Search the memories of every branch.

    Give some words or a whole question. Put `--` before words that begin with a dash.
    """
    as_text = form == "text" or (not form and not output and app.stdout.isatty())
    query = " ".join([*words, app.stdin.read() if arg_stdin else ""]).strip()
    try:
        results = app.call(search, SearchParams(query=query, hashes=hashes.replace(",", " ").split(), **rest))
    except JolliError as error:
        if as_text:
            raise
        app.json({"type": "error", "message": str(error)})
        raise click.exceptions.Exit(1) from None
    if output:
        app.save(output, click.unstyle(_text(app, results)) if as_text else as_json(results))
    else:
        app.line(_text(app, results) if as_text else as_json(results))


def _text(app: App, results: Results) -> str:
    notes = [f'Nothing has "{typed}": looked for "{found}".' for typed, found in results.corrections.items()]
    parts = ["\n".join(app.style(note, dim=True) for note in notes)]
    parts += [_hit(app, hit, results.words) for hit in results.hits]
    if results.truncated:
        parts.append("Cut to fit the budget.")
    elif not results.hits:
        parts.append("No memory matches.")
    return "\n\n".join(filter(None, parts))


def _hit(app: App, hit: Hit, words: list[str]) -> str:
    status = hit.status + f" by {hit.superseded_by[:8]}" * bool(hit.superseded_by)
    facts = " · ".join(filter(None, [hit.repo, hit.branch, hit.commit_date[:10], ""])) + " · "
    lines = [
        f"{app.style(hit.hash[:8] or f'wiki:{hit.slug}', fg='yellow')} {app.style(hit.title, bold=True)}",
        f"  {app.style(facts, dim=True)}{app.style(status, fg=_STATUS_COLOURS.get(hit.status, 'yellow'))}",
    ]
    if hit.snippet:
        marked = "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
        pieces = re.split(f"(?<![A-Za-z])({marked})(?![A-Za-z])", hit.snippet)
        text = "".join(app.style(piece, bold=True) if at % 2 else app.style(piece) for at, piece in enumerate(pieces))
        lines.append(f"  {app.style(_LABELS.get(hit.matched_in, hit.matched_in) + ':', dim=True)} {text}")
    bodies = [hit.recap, *(f"## {topic.title}\n\n{render.topic(topic)}" for topic in hit.topics)]
    return "\n\n".join(["\n".join(lines), *map(app.style, filter(None, bodies))])
