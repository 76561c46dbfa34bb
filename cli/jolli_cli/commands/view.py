import click

from jolli_cli.app import App, as_json, format_option, with_app
from jolli_server import render
from jolli_server.errors import BadInput
from jolli_server.methods.memories import MOST, MemoryParams, SummariesParams, memory, summaries
from jolli_server.summary import Listed

_EMPTY = "No memories yet. After `jolli enable`, each commit gets one."


@click.command("view")
@click.option("--count", type=click.IntRange(1, MOST), default=10, metavar="N", help="How many to list.")
@click.option("--commit", metavar="REV", help="Show one: a list position (1 is the newest), a hash or a git revision.")
@format_option("md")
@click.option("--output", metavar="FILE", help="Write to this file.")
@click.option("--transcripts", is_flag=True, help="With --commit, add its private conversation.")
@with_app
def command(app: App, count: int, commit: str | None, form: str, output: str | None, transcripts: bool) -> None:
    """List the newest memories, or read one."""
    if commit is not None:
        shown = app.call(memory, MemoryParams(commit=commit, transcripts=transcripts))
        data = {"summary": shown.summary, "transcripts": shown.transcripts} if transcripts else shown.summary
        text = as_json(data) if form == "json" else shown.markdown
    elif transcripts:
        raise BadInput("--transcripts needs one memory.", "Add `--commit 1` for the newest.")
    else:
        found = app.call(summaries, SummariesParams(count=count))
        if form == "md" and not output:
            return _list(app, found.memories, found.total)
        text = as_json(found.memories) if form == "json" else _markdown(found.memories)
    if output:
        return app.save(output, text)
    return app.line(text) if form == "json" else app.markdown(text)


def _list(app: App, rows: list[Listed], total: int) -> None:
    for number, row in enumerate(rows, 1):
        app.line(
            f"{number:{len(str(len(rows)))}}",
            app.style(f" {row.commit_hash[:8]}", fg="yellow"),
            app.style(f" {row.commit_date[:10]} ", dim=True),
            app.style(render.subject(row.commit_message)),
            app.style(f" ({_facts(row)})", dim=True),
        )
    footer = f"\n{len(rows):,} of {render.count(total, 'memory', 'memories')}. Read one with `jolli view --commit N`."
    app.echo(footer if rows else _EMPTY, dim=True)


def _markdown(rows: list[Listed]) -> str:
    lines = [
        f"{number}. `{row.commit_hash[:8]}` {row.commit_date[:10]} "
        + render.plain(f"{render.subject(row.commit_message)} ({_facts(row)})")
        for number, row in enumerate(rows, 1)
    ]
    return "# Memories\n\n" + ("\n".join(lines) or _EMPTY)


def _facts(row: Listed) -> str:
    status = row.status if row.status in ("reverted", "dropped") else ""
    facts = [row.branch, render.count(row.topic_count, "topic"), "draft" * (row.written_by == "draft"), status]
    return ", ".join(filter(None, facts))
