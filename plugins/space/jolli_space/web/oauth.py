"""OAuth for hosted agents. The mcp SDK runs the protocol; this keeps its state, and asks the member."""

from typing import Any

import sqlalchemy as sa
from mcp.server.auth import provider as sdk
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from starlette.responses import Response

from jolli_server import space_key
from jolli_space import limits, tokens
from jolli_space.database import Row
from jolli_space.refusal import Refusal
from jolli_space.server import Server
from jolli_space.web.routing import Call, go, route

SCOPE = "mcp"

Client = OAuthClientInformationFull


class Provider(sdk.OAuthAuthorizationServerProvider[sdk.AuthorizationCode, sdk.RefreshToken, sdk.AccessToken]):
    def __init__(self, server: Server) -> None:
        self.server = server
        self.database = server.database

    async def get_client(self, client_id: str) -> Client | None:
        found = await self.database.read(tokens.find, client_id, "client")
        return Client.model_validate(found.data) if found else None

    async def register_client(self, client_info: Client) -> None:
        for uri in client_info.redirect_uris or ():
            exposed = uri.scheme == "http" and (uri.host or "").strip("[]") not in space_key.LOOPBACK
            if exposed or uri.scheme in ("javascript", "data", "file"):
                raise sdk.RegistrationError("invalid_redirect_uri", "Use HTTPS, loopback or an application's scheme.")
        data = client_info.model_dump(mode="json")
        await self.database.write(tokens.issue, "client", None, "", data, secret=client_info.client_id)

    async def authorize(self, client: Client, params: sdk.AuthorizationParams) -> str:
        if params.resource and params.resource.rstrip("/").removesuffix("/mcp") not in self.server.origins:
            raise sdk.AuthorizeError("invalid_target", f"This server's resource is {self.server.url}/mcp.")
        name = " ".join((client.client_name or "").replace("\0", "").split())[:80] or "An unnamed agent"
        data = params.model_dump(mode="json") | {"client_id": client.client_id, "scopes": [SCOPE]}
        return f"{self.server.url}/approve/{await self.database.write(tokens.issue, 'approval', None, name, data)}"

    async def load_authorization_code(self, client: Client, authorization_code: str) -> sdk.AuthorizationCode | None:
        found = await self.database.read(tokens.find, authorization_code, "code")
        if not found:
            return None
        return sdk.AuthorizationCode(code=authorization_code, expires_at=found.expires, **found.data)

    async def exchange_authorization_code(
        self, client: Client, authorization_code: sdk.AuthorizationCode
    ) -> OAuthToken:
        return await self._exchange(authorization_code.code, "code")

    async def load_refresh_token(self, client: Client, refresh_token: str) -> sdk.RefreshToken | None:
        found = await self.database.read(tokens.find, refresh_token, "refresh")
        if not found:
            return None
        return sdk.RefreshToken(token=refresh_token, client_id=found.data["client_id"], scopes=[SCOPE])

    async def exchange_refresh_token(
        self, client: Client, refresh_token: sdk.RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return await self._exchange(refresh_token.token, "refresh")

    async def load_access_token(self, token: str) -> sdk.AccessToken | None:
        found = await self.database.read(tokens.find, token, "access", "key")
        if not found:
            return None
        return sdk.AccessToken(token=token, client_id=found.data.get("client_id", ""), scopes=[SCOPE])

    async def revoke_token(self, token: sdk.AccessToken | sdk.RefreshToken) -> None:
        if found := await self.database.read(tokens.find, token.token, "access", "refresh"):
            await self.database.write(tokens.revoke, member_id=found.member_id, family=found.family)

    async def _exchange(self, secret: str, kind: tokens.Kind) -> OAuthToken:
        def exchange(db: sa.Connection) -> OAuthToken | None:
            if not (spent := tokens.spend(db, secret, kind)):
                return None
            holder: Any = spent.member_id, spent.label, {"client_id": spent.data["client_id"]}
            return OAuthToken(
                access_token=tokens.issue(db, "access", *holder, family=spent.family),
                refresh_token=tokens.issue(db, "refresh", *holder, family=spent.family),
                expires_in=tokens.LIFE["access"],
                scope=SCOPE,
            )

        if granted := await self.database.write(exchange):
            return granted
        raise sdk.TokenError("invalid_grant", "This has been used already.")


@route("GET /approve/{secret}", "member")
def approval_page(call: Call) -> Response:
    asked = _waiting(call, tokens.find(call.db, call.path["secret"], "approval"))
    return call.page("approve", agent=asked.label, destination=asked.data["redirect_uri"].partition("?")[0])


@route("POST /approve/{secret}", "member")
def approve(call: Call) -> Response:
    asked = _waiting(call, tokens.spend(call.db, call.path["secret"], "approval"))
    answer = {"error": "access_denied"}
    if call["approve"]:
        tokens.keep(call.db, asked.data["client_id"])
        answer = {"code": tokens.issue(call.db, "code", call.member.id, asked.label, asked.data)}
    return go(sdk.construct_redirect_uri(asked.data["redirect_uri"], state=asked.data["state"], **answer))


def _waiting(call: Call, asked: Row | None) -> Row:
    if not asked or not limits.options(call.db).mcp:
        raise Refusal(404, "This request is over. Connect again from your agent.")
    return asked
