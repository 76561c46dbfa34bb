import subprocess
import sys

import click

from jolli_cli.app import App, with_app
from jolli_server.methods import space
from jolli_server.methods.registry import Params
from jolli_server.processes import DETACHED


@click.group("auth")
def command() -> None:
    """Sign in to a Space server, or out."""


@command.command()
@click.option("--url", metavar="ADDRESS", help="The server. Otherwise JOLLI_URL, then the last one used.")
@click.option("--with-key", is_flag=True, help="Read a key from standard input, and open no browser.")
@click.option("--no-browser", is_flag=True, help="Only print the address to open.")
@with_app
def login(app: App, url: str | None, with_key: bool, no_browser: bool) -> None:
    """Sign in with your browser, or with a key from the server's Keys page."""
    if with_key:
        key = click.prompt("Key", hide_input=True) if app.interactive else app.stdin.readline()
        return app.echo(app.call(space.save_key, space.SaveKeyParams(key, url)).message)
    begun = app.call(space.sign_in, space.SignInParams(url))
    app.echo(f"Approve the sign-in in a browser on this machine:\n\n  {begun.url}\n")
    app.stdout.flush()
    if not no_browser:
        # A process of its own, because `webbrowser` reads the environment, and waits for some browsers to close.
        opener, quiet = [sys.executable, "-I", "-m", "webbrowser", "-t", begun.url], subprocess.DEVNULL
        subprocess.Popen(opener, env=app.env, stdin=quiet, stdout=quiet, stderr=quiet, **DETACHED)
    return app.echo(app.call(space.await_sign_in, space.AwaitSignInParams(begun.id)).message)


@command.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@with_app
def status(app: App, as_json: bool) -> None:
    """Show where you are signed in. Exits with 1 if you are not."""
    account = app.call(space.auth_status, space.AuthStatusParams(check=True))
    if as_json:
        app.json(account)
    else:
        app.echo(account.message)
    if not account.signed_in:
        raise click.exceptions.Exit(1)


@command.command()
@with_app
def logout(app: App) -> None:
    """Remove the stored key."""
    app.echo(app.call(space.sign_out, Params()).message)
