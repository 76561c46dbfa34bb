"""The pages for admins: members, Spaces' rights, and the server's settings."""

from starlette.responses import Response

from jolli_space import limits, people, spaces, tokens
from jolli_space.refusal import Refusal
from jolli_space.web.routing import Call, go, route


@route("GET /members", "admin")
def members_page(call: Call) -> Response:
    return _members(call, "")


@route("POST /invitations", "admin")
def invite(call: Call) -> Response:
    secret = people.invite(call.db, call["email"], admin=bool(call["admin"]), by=call.member.id)
    return _members(call, f"{call.server.url}/join/{secret}")


@route("POST /invitations/{family:id}/revoke", "admin")
def withdraw(call: Call) -> Response:
    tokens.revoke(call.db, kind="invitation", family=call.path["family"])
    return go("/members")


@route("POST /members/{id:id}/role", "admin")
def set_role(call: Call) -> Response:
    people.set_admin(call.db, _another(call), bool(call["admin"]))
    return go("/members")


@route("POST /members/{id:id}/remove", "admin")
def remove_member(call: Call) -> Response:
    people.remove(call.db, _another(call))
    return go("/members")


@route("POST /spaces", "admin")
def create_space(call: Call) -> Response:
    slug = spaces.create(call.db, call["name"], call["description"], call.number("everyone", spaces.CONTRIBUTE))
    return go(f"/spaces/{slug}")


@route("GET /spaces/{slug}/access", "admin")
def access_page(call: Call) -> Response:
    space = spaces.get(call.db, call.member, call.path["slug"])
    levels = spaces.levels(call.db, space.id)
    return call.page("access", tab="home", space=space, members=people.everyone(call.db), levels=levels)


@route("POST /spaces/{slug}/access", "admin")
def set_access(call: Call) -> Response:
    space = spaces.get(call.db, call.member, call.path["slug"])
    ids = [member.id for member in people.everyone(call.db) if call[str(member.id)]]
    levels = {id: call.number(str(id), spaces.CONTRIBUTE) for id in ids}
    everyone = call.number("everyone", spaces.CONTRIBUTE)
    spaces.change(call.db, space.id, call["name"], call["description"], everyone, levels)
    return go(f"/spaces/{space.slug}")


@route("POST /spaces/{slug}/delete", "admin")
def delete_space(call: Call) -> Response:
    space = spaces.get(call.db, call.member, call.path["slug"])
    if call["slug"].strip() != space.slug:
        raise Refusal(400, f"Nothing was deleted. Type “{space.slug}” to confirm.")
    spaces.delete(call.db, space.id)
    return go("/")


@route("GET /settings", "admin")
def settings_page(call: Call) -> Response:
    visible = spaces.visible(call.db, call.member).values()
    return call.page("settings", options=limits.options(call.db), spaces=visible, model=bool(call.server.model))


@route("POST /settings", "admin")
def save_settings(call: Call) -> Response:
    quota, default = call.number("quota", 10**6), call.number("default_space")
    limits.set_options(call.db, mcp=int(bool(call["mcp"])), quota=quota, default_space=default)
    return go("/settings?saved=1")


def _members(call: Call, link: str) -> Response:
    invited = [invitation for invitation in tokens.listed(call.db, "invitation") if invitation.label]
    return call.page("members", members=people.everyone(call.db), invited=invited, link=link)


def _another(call: Call) -> int:
    """An admin cannot step down alone, so one always remains."""
    if call.path["id"] == call.member.id:
        raise Refusal(400, "Ask another admin to do this for you.")
    return int(call.path["id"])
