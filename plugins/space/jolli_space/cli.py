"""`jolli space`. The server's libraries are imported only when a command runs."""

import socket
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jolli_cli.app import App
from jolli_server import space_key
from jolli_server.context import home
from jolli_server.errors import BadInput, JolliError

if TYPE_CHECKING:
    from jolli_space.database import Database

PORT = 8750

_database = click.option(
    "--database",
    metavar="FILE|URL",
    help="An SQLite file or a postgresql:// URL. Otherwise JOLLI_SPACE_DATABASE, then ~/.jolli/space/space.db.",
)
_url = click.option("--url", metavar="ADDRESS", help="Where members reach the server. Otherwise JOLLI_SPACE_URL.")


@click.group("space")
def command() -> None:
    """Run a Jolli Space server for your team."""


@command.command()
@click.option("--port", type=click.IntRange(0, 65535), default=PORT, show_default=True, help="0 takes a free one.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other than loopback needs an https --url.")
@_url
@_database
@click.option(
    "--trust-proxy",
    metavar="ADDRESSES",
    default="127.0.0.1",
    show_default=True,
    help="The reverse proxies whose X-Forwarded-For is believed: addresses or networks, with commas.",
)
@click.pass_obj
def serve(app: App, port: int, host: str, url: str | None, database: str | None, trust_proxy: str) -> None:
    """Serve Spaces until stopped. With no members yet, it prints a link for the first admin.

    Set JOLLI_SPACE_MODEL_KEY to an Anthropic key to offer members the model proxy.
    """
    import uvicorn

    from jolli_server.llm.endpoint import Endpoint
    from jolli_space import people
    from jolli_space.server import Server
    from jolli_space.web.app import create

    public = _public(app, url)
    if host not in space_key.LOOPBACK and not public.startswith("https:"):
        raise BadInput("Passwords and keys need HTTPS beyond loopback.", "Put a TLS proxy in front, and give --url.")
    model = None
    if key := app.env.get("JOLLI_SPACE_MODEL_KEY", "").strip():
        address = app.env.get("JOLLI_SPACE_MODEL_URL", "").strip() or "https://api.anthropic.com"
        model = Endpoint(address, key, app.env, "Check JOLLI_SPACE_MODEL_KEY.", "Check JOLLI_SPACE_MODEL_URL.")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise JolliError(f"Cannot listen on port {port}: {error.strerror}.", "Choose another with --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    local = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    server = Server(_open(app, database), public or space_key.origin(local), model)
    # No access log: paths hold invitations, and queries what people search for.
    config = uvicorn.Config(
        create(server),
        log_level="warning",
        access_log=False,
        forwarded_allow_ips=trust_proxy,
        timeout_keep_alive=75,  # Longer than a proxy keeps an idle connection, or it would send into a closing one.
        timeout_graceful_shutdown=20,
    )
    with server.database.transaction() as db:
        if first := people.invite_first(db):
            app.echo(f"Open this link to become the first admin. It works once:\n\n  {server.url}/join/{first}\n")
    app.echo(f"Serving {server.url}" + f" from {local}" * bool(public))
    app.stdout.flush()
    uvicorn.Server(config).run([listener])


@command.command()
@click.argument("email")
@click.option("--admin", is_flag=True, help="Make them an admin.")
@_url
@_database
@click.pass_obj
def invite(app: App, email: str, admin: bool, url: str | None, database: str | None) -> None:
    """Print a one-time link that lets EMAIL join, or set a new password."""
    from jolli_space import people
    from jolli_space.refusal import Refusal

    public = _public(app, url) or f"http://127.0.0.1:{PORT}"
    try:
        with _open(app, database, existing=True).transaction() as db:
            secret = people.invite(db, email, admin=admin)
    except Refusal as refusal:
        raise BadInput(refusal.message) from None
    app.echo(f"{public}/join/{secret}")


@command.command()
@click.argument("file")
@_database
@click.pass_obj
def backup(app: App, file: str, database: str | None) -> None:
    """Copy an SQLite database to a new FILE, safely, while the server runs."""
    _open(app, database, existing=True).copy(app.path(file))
    app.echo(f"Wrote {app.path(file)}")


def _public(app: App, url: str | None) -> str:
    if not (url := url or app.env.get("JOLLI_SPACE_URL")):
        return ""
    origin = space_key.origin(url)
    if url.strip().rstrip("/").count("/") > 2:
        raise BadInput("The server needs a host name to itself.", f"Give {origin}, with no path.")
    return origin


def _open(app: App, typed: str | None, *, existing: bool = False) -> "Database":
    from jolli_space.database import Database

    typed = typed or app.env.get("JOLLI_SPACE_DATABASE", "")
    if "://" in typed:
        return Database(typed)
    path: Path = app.path(typed) if typed else home(app.env) / ".jolli" / "space" / "space.db"
    if existing and not path.exists():
        raise BadInput(f"There is no database at {path}.", "Give the server's own with --database.")
    return Database(path)
