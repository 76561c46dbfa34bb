"""A model's HTTP address: how the caller's environment reaches it, and what its failures mean."""

import functools
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from jolli_server.context import Env
from jolli_server.errors import ModelError
from jolli_server.llm.replies import quoted

if TYPE_CHECKING:
    import httpx2

LONGEST_WAIT = 3600
_UNPAID = ("credit balance is too low", "exceeded your current quota")
"""Anthropic says so with status 400, and OpenAI with 429."""


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str = field(repr=False)
    env: Env = field(repr=False)
    fix_key: str
    """The next step when the key is refused."""
    fix_address: str
    """The next step when the address or the model is wrong."""

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and self.url.isprintable()
        except ValueError:
            valid = False
        if not valid:
            raise ModelError(f"`{quoted(self.url)}` is not an http or https address.", self.fix_address, retry=False)
        if not (self.key.isascii() and self.key.isprintable()):
            raise ModelError("The API key holds characters that no key has.", self.fix_key, retry=False)

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def client(self) -> "httpx2.Client":
        """Shared by every request that takes the same route, so connections and certificates are reused."""
        try:
            return _client(self._proxy(), self.env.get("SSL_CERT_FILE") or None, self.env.get("SSL_CERT_DIR") or None)
        except (OSError, ValueError, ImportError) as error:
            raise ModelError(
                f"The proxy or certificates cannot be used: {quoted(str(error))}.",
                "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE.",
                retry=False,
            ) from None

    def unreachable(self, error: BaseException) -> ModelError:
        return ModelError(f"No answer from {self.host}: {quoted(str(error) or type(error).__name__, self.key)}.")

    def failed(self, response: "httpx2.Response", body: object) -> ModelError:
        """`body` is the decoded complaint. Status 200 means that it came in the middle of a stream."""
        status = response.status_code
        while isinstance(body, dict):
            body = body.get("error") or body.get("message") or body.get("detail")
        detail = quoted(body, self.key) if isinstance(body, str) and not body.lstrip().startswith("<") else ""
        is_unpaid = status in (400, 429) and any(words in detail for words in _UNPAID)
        what, next_step = {
            200: ("failed in the middle of its reply", ""),
            401: ("refused the API key", self.fix_key),
            402: ("wants payment", "Add credit to the account, then run `jolli queue-status --wait`."),
            403: ("denied access", self.fix_key),
            404: ("does not know this model or address", self.fix_address),
            408: ("timed out", ""),
            409: ("is busy", ""),
            429: ("is limiting the rate of requests", ""),
            529: ("is overloaded", ""),
        }.get(
            402 if is_unpaid else status,
            ("is failing", "") if status >= 500 else ("rejected the request", self.fix_address),
        )
        message = f"{self.host} {what}{'' if status == 200 else f' (HTTP {status})'}{detail and ': '}{detail}."
        return ModelError(message, next_step, retry=not next_step, wait=_wait(response.headers.get("retry-after", "")))

    def _proxy(self) -> str | None:
        import urllib.request

        def variable(name: str) -> str:
            return self.env.get(f"{name}_proxy") or self.env.get(f"{name}_proxy".upper(), "")

        parts = urlsplit(self.url)
        proxy = variable(parts.scheme) or variable("all")
        bypassed = urllib.request.proxy_bypass_environment(self.host, {"no": variable("no")})  # type: ignore[attr-defined]
        if not proxy or bypassed or parts.hostname in ("localhost", "127.0.0.1", "::1"):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"


@functools.lru_cache(maxsize=8)
def _client(proxy: str | None, ca_file: str | None, ca_folder: str | None) -> "httpx2.Client":
    import ssl

    import httpx2

    # No redirects: one would carry the conversation to a host that the user never chose.
    return httpx2.Client(
        proxy=proxy,
        verify=ssl.create_default_context(cafile=ca_file, capath=ca_folder) if ca_file or ca_folder else True,
        trust_env=False,
        follow_redirects=False,
        timeout=httpx2.Timeout(600, connect=10),
    )


def _wait(retry_after: str) -> float:
    from email.utils import parsedate_to_datetime

    try:
        if retry_after.replace(".", "", 1).isdecimal():
            seconds = float(retry_after)
        else:
            seconds = (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError):
        return 0
    return min(max(seconds, 0), LONGEST_WAIT)
