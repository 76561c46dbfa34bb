"""The JSON API that `jolli auth`, `spaces`, `bind` and `push` use."""

import sqlalchemy as sa
from starlette.responses import Response

from jolli_server.features.space import wire
from jolli_space import documents, spaces, tokens
from jolli_space.refusal import Refusal, line
from jolli_space.web.routing import MOST_BODY, Call, json, route


@route("GET /api/health", "anyone")
def health(call: Call) -> Response:
    return json({"ok": call.db.scalar(sa.select(1)) == 1})


@route("POST /api/auth/cli-exchange", "anyone")
def exchange(call: Call) -> Response:
    if not (code := tokens.spend(call.db, call.json(wire.Exchange).code, "cli-code")):
        raise Refusal(404, "This code has been used, or has expired.")
    key = call.server.new_key(call.db, code.member_id, code.label)
    return json(wire.Credentials(key, key))


@route("DELETE /api/auth/key", "key")
def give_up_key(call: Call) -> Response:
    tokens.revoke(call.db, member_id=call.member.id, family=call.member.family)
    return Response(status_code=204)


@route("GET /api/jolli-memory/spaces", "key")
def list_spaces(call: Call) -> Response:
    return json(spaces.listing(call.db, call.member))


@route("POST /api/jolli-memory/bindings", "key")
def bind(call: Call) -> Response:
    asked = call.json(wire.Binding)
    space = spaces.get(call.db, call.member, asked.jm_space_id, spaces.CONTRIBUTE)
    url = line(asked.repo_url, "repoUrl", 500)
    if current := spaces.bound(call.db, call.member, url):
        return json(wire.Complaint("binding_already_exists", f"It is bound to {current.name}.", current.id), 409)
    binding = {"id": spaces.bind(call.db, call.member, space, url), "jmSpaceId": space.id, "repoName": asked.repo_name}
    return json({"binding": binding, "repoFolder": asked.repo_name}, 201)


@route("POST /api/push/jollimemory", "key", most=MOST_BODY)
def push(call: Call) -> Response:
    document = call.json(wire.Document)
    document.repo_url = line(document.repo_url, "repoUrl", 500)
    if not (space := spaces.bound(call.db, call.member, document.repo_url)):
        raise Refusal(412, "This repository is not bound to a Space that you can contribute to.", "binding_required")
    id, created = documents.store(call.db, call.member, space, document)
    receipt = {"url": f"{call.server.url}/memories/{id}", "docId": id, "jrn": f"jrn:memory:{id}", "created": created}
    return json(receipt | {"jmSpace": wire.Space(space.id, space.name, space.slug)})


@route("DELETE /api/push/jollimemory/{id:id}", "key")
def delete(call: Call) -> Response:
    documents.delete(call.db, call.member, call.path["id"])
    return Response(status_code=204)
