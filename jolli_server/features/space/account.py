"""The stored key: whose it is, saving it and giving it up."""

from urllib.parse import urlsplit

from jolli_server import llm, space_key
from jolli_server.context import Context
from jolli_server.errors import BadInput, JolliError, ModelError, NotSignedIn, SpaceError
from jolli_server.features import configure
from jolli_server.features.space.client import Client, signed_in
from jolli_server.records import Shape
from jolli_server.store.workspace import Workspace

_VENDOR = ("jolli.ai", "jolli.dev", "jolli.cloud", "jolli-local.me")


class Account(Shape):
    signed_in: bool
    message: str
    """The state in words."""
    site: str | None = None
    """The server that issued the key."""
    member: str | None = None
    """Whose key it is, when the server was asked."""
    writes_summaries: bool = False
    """Summaries go through this server's model proxy."""


def status(ws: Workspace, *, check: bool) -> Account:
    try:
        client = signed_in(ws)
    except (NotSignedIn, BadInput) as error:
        return Account(False, str(error))
    member, remark = None, ""
    try:
        member = client.spaces().member if check else None
    except NotSignedIn as error:
        return Account(False, str(error), client.origin)
    except SpaceError as error:
        remark = f" The key could not be checked. {error.message}"
    if proxied := _uses_proxy(ws):
        remark += " Its model writes your summaries, so redacted conversations and diffs pass through it."
    message = f"Signed in to {client.origin}{f' as {member}' if member else ''}.{remark}"
    return Account(True, message, client.origin, member, proxied)


def save(ctx: Context, key: str, *, url: str = "", token: str = "") -> Account:
    """Keep a key that its server accepts. `url` is where the user meant to sign in."""
    issuer = space_key.issuer(key)
    if url and not same_service(space_key.origin(url), issuer.origin):
        raise BadInput(f"That key is for {issuer.origin}, not {space_key.origin(url)}.", "It was not saved.")
    Client(ctx, issuer, key).spaces()
    configure.change(ctx, {"jolliApiKey": key, "authToken": token or None, "jolliUrl": url or issuer.origin}, [])
    return status(Workspace(ctx), check=True)


def sign_out(ws: Workspace) -> Account:
    """A key that the browser sign-in made is revoked as well. A pasted one may be in use elsewhere."""
    key, token = ws.settings.jolli_api_key, ws.settings.auth_token
    if not key and not token:
        return Account(False, "You were not signed in.")
    configure.change(ws.ctx, {}, ["jolliApiKey", "authToken"])
    if key == token:
        try:
            signed_in(ws).send("DELETE", "/api/auth/key")
            return Account(False, "Signed out, and the key is revoked.")
        except NotSignedIn:
            return Account(False, "Signed out.")
        except JolliError:
            pass
    return Account(False, "Signed out. The key still works until you revoke it on the server's Keys page.")


def same_service(one: str, other: str) -> bool:
    """The vendor signs in at one host and serves at another. Loopback has several names."""

    def service(origin: str) -> object:
        parts = urlsplit(origin)
        if parts.hostname in space_key.LOOPBACK:
            return parts.scheme, parts.port
        return "vendor" if f".{parts.hostname}".endswith(tuple(f".{name}" for name in _VENDOR)) else origin

    return service(one) == service(other)


def _uses_proxy(ws: Workspace) -> bool:
    try:
        provider = llm.provider(ws.settings, ws.env)
    except ModelError:
        return False
    return provider is not None and provider.source == "jolli-proxy"
