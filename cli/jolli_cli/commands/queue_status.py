import click

from jolli_cli.app import App, format_option, with_app
from jolli_server import render
from jolli_server.methods.queue import QueueStatusParams, queue_status


@click.command("queue-status")
@click.option("--wait", is_flag=True, help="Try failed work again at once, and wait for the queue to empty.")
@click.option("--timeout", type=click.FloatRange(0, 86_400), default=120, metavar="S", help="Most seconds to wait.")
@format_option("text")
@with_app
def command(app: App, wait: bool, timeout: float, form: str) -> None:
    """Show the memories that are still being written."""
    status = app.call(queue_status, QueueStatusParams(wait=wait, timeout_ms=int(timeout * 1000)))
    if form == "json":
        return app.json(status)
    if status.drained:
        return app.echo("All memories are written.")
    app.echo(f"{render.count(status.active, 'memory', 'memories')} still to write.")
    for job in status.jobs:
        retry = f" Next try at {job.retry_at[11:19]} UTC." if job.retry_at else ""
        state = job.error or ("Drafting." if job.stage == "draft" else "Waiting for the model.")
        app.line(app.style(f"  {job.commit_hash[:8]}", fg="yellow"), app.style(state + retry))
    return None
