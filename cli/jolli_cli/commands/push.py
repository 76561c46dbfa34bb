import click

from jolli_cli.app import App, format_option, with_app
from jolli_cli.commands.spaces import table
from jolli_server.methods.space import PushParams, push_memories


@click.command("push")
@click.option("--commit", metavar="COMMIT", help="Push one memory: a hash, revision or position.")
@click.option("--base", metavar="BRANCH", help="Push the memories since this branch, not since the trunk.")
@click.option("--space", metavar="SPACE", help="Bind the repository to this Space first.")
@format_option("text")
@with_app
def command(app: App, commit: str | None, base: str | None, space: str | None, form: str) -> None:
    """Publish this branch's memories to a Space.

    On the trunk it pushes only HEAD's. Plans and notes go with a memory; conversation and diff never do. A second
    push updates the first.
    """
    result = app.call(push_memories, PushParams(commit, base, space))
    if form == "json":
        app.json(result)
    else:
        for memory in result.memories:
            verb = app.style("Shared " if memory.created else "Updated", fg="green")
            app.line(verb, app.style(memory.commit_hash[:8], fg="yellow"), app.style(memory.title))
            app.echo(f"        {memory.url}", dim=True)
        app.echo(result.message)
        if result.spaces:
            table(app, result.spaces)
            app.echo("Run `jolli push --space SPACE`.")
    if result.type != "pushed":
        raise click.exceptions.Exit(1)
