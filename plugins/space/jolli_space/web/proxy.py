"""The model proxy: Anthropic's Messages API, on the server's key. What passes through is neither kept nor logged."""

import contextlib
from collections.abc import AsyncIterator
from typing import Annotated

import httpx2
import msgspec
import sqlalchemy as sa
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from jolli_space import limits
from jolli_space.refusal import Refusal
from jolli_space.server import Server
from jolli_space.web.routing import MOST_BODY, ROUTES, decode, json, key_holder

MOST_TOKENS = 32_768


class _Ask(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """No tools: those could spend the team's money beyond what the quota counts."""

    model: str
    max_tokens: Annotated[int, msgspec.Meta(ge=1, le=MOST_TOKENS)]
    messages: msgspec.Raw
    system: msgspec.Raw = msgspec.Raw()
    output_config: msgspec.Raw = msgspec.Raw()
    stream: bool = False


async def messages(request: Request) -> Response:
    try:
        return await _forward(request)
    except Refusal as refusal:
        return _error(refusal.status, refusal.code, refusal.message)


ROUTES.append(Route("/api/llm/v1/messages", messages, methods=["POST"], max_body_size=MOST_BODY))


async def _forward(request: Request) -> Response:
    server: Server = request.app.state.server
    member = await server.database.read(key_holder, request)
    if not server.model:
        raise Refusal(404, "This Space server has no model.")
    ask = decode(await request.body(), _Ask)
    quota, allowed = await server.database.write(_take, member.id)
    if not allowed:
        response = _error(429, "rate_limit_error", f"You have used today's quota of {quota.most} model calls")
        response.headers["retry-after"] = str(quota.wait)
        return response

    http: httpx2.AsyncClient = request.app.state.http
    headers = {"x-api-key": server.model.key, "anthropic-version": "2023-06-01", "content-type": "application/json"}
    address, body = f"{server.model.url.rstrip('/')}/v1/messages", msgspec.json.encode(ask)
    try:
        reply = await http.send(http.build_request("POST", address, content=body, headers=headers), stream=True)
    except httpx2.HTTPError:
        await server.database.write(quota.give_back)
        raise Refusal(502, "The model did not answer this server.") from None
    if not reply.is_success:
        await server.database.write(quota.give_back)
    if reply.status_code in (401, 402, 403) or reply.is_redirect:
        await reply.aclose()
        raise Refusal(502, f"The model refused this server's own key (HTTP {reply.status_code}). Tell an admin.")
    passed = {name: reply.headers[name] for name in ("content-type", "retry-after") if name in reply.headers}
    passed["x-accel-buffering"] = "no"
    return StreamingResponse(_relay(reply), reply.status_code, passed, background=BackgroundTask(reply.aclose))


async def _relay(reply: httpx2.Response) -> AsyncIterator[bytes]:
    """A stream that breaks off just ends, and the client finds that it has no stop reason."""
    with contextlib.suppress(httpx2.HTTPError):
        async for chunk in reply.aiter_bytes():
            yield chunk


def _take(db: sa.Connection, member: int) -> tuple[limits.Limit, bool]:
    quota = limits.quota(db, member)
    return quota, quota.take(db)


def _error(status: int, kind: str, message: str) -> Response:
    return json({"type": "error", "error": {"type": kind, "message": message}}, status)
