"""Ways in: an invitation, a password, and approving a device. Also a member's own keys and password."""

import re
from urllib.parse import urlencode

from starlette.responses import Response

from jolli_space import limits, people, tokens
from jolli_space.refusal import Refusal, line, not_found
from jolli_space.web.routing import Call, go, route


@route("GET /join/{secret}", "anyone")
def join_page(call: Call) -> Response:
    return _invitation(call)


@route("POST /join/{secret}", "anyone")
def join(call: Call) -> Response:
    try:
        with call.db.begin_nested():
            id = people.join(call.db, call.path["secret"], call["email"], call["name"], call["password"])
    except Refusal as refusal:
        return _invitation(call, refusal.message)
    return _signed_in(call, id, "/")


@route("GET /login", "anyone")
def login_page(call: Call) -> Response:
    if not call.visitor:
        return call.page("login", next=f"/login?{call.request.url.query}", problem="")
    return call.page("device", device=_device(call)) if call["cli_callback"] else go("/")


@route("POST /login", "anyone")
def login(call: Call) -> Response:
    member = people.check_password(call.db, call["email"], call["password"], _client(call))
    if isinstance(member, Refusal):
        return call.page("login", member.status, me=None, next=call["next"], problem=member.message)
    return _signed_in(call, member.id, call["next"] if re.fullmatch(r"/\w[!-~]*", call["next"]) else "/")


@route("POST /login/device", "member")
def approve_device(call: Call) -> Response:
    device, answer = _device(call), {"error": "user_denied"}
    if call["approve"]:
        answer = {"code": tokens.issue(call.db, "cli-code", call.member.id, device)}
    return go(f"{call['cli_callback']}?{urlencode(answer | {'state': call['state']})}")


@route("POST /logout", "member")
def logout(call: Call) -> Response:
    tokens.revoke(call.db, member_id=call.member.id, family=call.member.family)
    response = go("/login")
    response.delete_cookie(call.cookie, secure=call.server.url.startswith("https:"))
    return response


@route("GET /keys", "member")
def keys_page(call: Call) -> Response:
    return _keys(call)


@route("POST /keys", "member")
def create_key(call: Call) -> Response:
    return _keys(call, key=call.server.new_key(call.db, call.member.id, line(call["label"], "A key's name")))


@route("POST /keys/{family:id}/revoke", "member")
def revoke_key(call: Call) -> Response:
    if not tokens.revoke(call.db, member_id=call.member.id, family=call.path["family"]):
        raise not_found()
    return go("/keys")


@route("POST /password", "member")
def change_password(call: Call) -> Response:
    checked = people.check_password(call.db, call.member.email, call["current"], _client(call))
    if isinstance(checked, Refusal):
        wrong = checked.status == 401
        return _keys(call, 400 if wrong else 429, problem="That is not your password." if wrong else checked.message)
    people.set_password(call.db, call.member.id, call["password"])
    return _signed_in(call, call.member.id, "/keys?changed=1")


def _invitation(call: Call, problem: str = "") -> Response:
    email = people.invitation(call.db, call.path["secret"]).label
    known = people.by_email(call.db, email)
    values = {"email": email, "known": known, "shortest": people.SHORTEST_PASSWORD, "problem": problem}
    return call.page("join", 400 if problem else 200, me=None, **values)


def _keys(call: Call, status: int = 200, *, key: str = "", problem: str = "") -> Response:
    quota = limits.quota(call.db, call.member.id)
    return call.page(
        "keys",
        status,
        key=key,
        problem=problem,
        keys=tokens.listed(call.db, "key", "refresh", member=call.member.id),
        mcp=limits.options(call.db).mcp,
        quota=(quota.used(call.db), quota.most) if call.server.model else None,
        shortest=people.SHORTEST_PASSWORD,
    )


def _signed_in(call: Call, member: int, address: str) -> Response:
    response, secret = go(address), tokens.issue(call.db, "session", member)
    secure = call.server.url.startswith("https:")
    response.set_cookie(call.cookie, secret, tokens.LIFE["session"], secure=secure, httponly=True, samesite="lax")
    return response


def _device(call: Call) -> str:
    """A code goes only to the member's own machine."""
    if not re.fullmatch(r"http://(127\.0\.0\.1|localhost|\[::1\]):[0-9]{1,5}/callback", call["cli_callback"]):
        raise Refusal(400, "This sign-in does not lead back to your own computer. Run “jolli auth login” again.")
    return " ".join(call["device_name"].split())[:80] or "Unnamed device"


def _client(call: Call) -> str:
    return call.request.client.host if call.request.client else ""
