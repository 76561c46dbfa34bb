"""A Space server's `sk-jol-` key names the server that issued it, and is sent nowhere else."""

import base64
import contextlib
import re
import secrets
from urllib.parse import urlsplit

import msgspec

from jolli_server import __version__
from jolli_server.errors import BadInput
from jolli_server.records import Record

PREFIX = "sk-jol-"
LOOPBACK = ("127.0.0.1", "localhost", "::1")
SIGN_IN = "Run `jolli auth login`."


class Issuer(Record, rename={"tenant": "t", "url": "u", "organisation": "o", "has_model": "m"}):
    tenant: str
    url: str
    organisation: str | None = None
    has_model: bool = False
    """The server offered its model proxy when it made the key."""

    @property
    def origin(self) -> str:
        return origin(self.url)

    def headers(self) -> dict[str, str]:
        slugs = {"x-org-slug": self.organisation, "x-tenant-slug": urlsplit(self.url).path.strip("/").split("/")[0]}
        safe = {name: slug for name, slug in slugs.items() if slug and re.fullmatch(r"[!-~]+", slug)}
        return {"x-jolli-client": f"cli/{__version__}", **safe}


def new(by: Issuer) -> str:
    label = base64.urlsafe_b64encode(msgspec.json.encode(by)).decode().rstrip("=")
    return f"{PREFIX}{label}.{secrets.token_urlsafe(32)}"


def issuer(key: str) -> Issuer:
    if re.fullmatch(rf"{PREFIX}[\w.=-]+", key, re.ASCII):
        for part in key.removeprefix(PREFIX).split("."):
            with contextlib.suppress(ValueError, RecursionError):
                return msgspec.json.decode(base64.urlsafe_b64decode(part + "=="), type=Issuer)
    raise BadInput("The Jolli key is incomplete: it does not name the server that issued it.", SIGN_IN)


def origin(url: str) -> str:
    """The scheme, host and port of an address that is safe to send a key to."""
    try:
        parts = urlsplit(url.strip())
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        valid = re.fullmatch(r"[\w.:-]+", host) and "@" not in parts.netloc and port != 0
    except ValueError:
        valid = False
    if not valid or parts.scheme not in ("http", "https"):
        raise BadInput("That is not a server's address.", "It looks like https://spaces.example.com.")
    if parts.scheme == "http" and host not in LOOPBACK:
        raise BadInput(f"Keys do not travel over plain HTTP to {host}.", "Use its https:// address.")
    suffix = "" if port in (None, 443 if parts.scheme == "https" else 80) else f":{port}"
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{suffix}"
