"""The pages for reading: Spaces, memories and search."""

import msgspec
from starlette.responses import Response

from jolli_server.summary import Summary
from jolli_space import documents, markup, search, spaces
from jolli_space.web.routing import Call, go, route

_PAGE = 25


@route("GET /", "member")
def home(call: Call) -> Response:
    visible = spaces.visible(call.db, call.member)
    counts, recent = documents.counts(call.db, visible), documents.recent(call.db, visible, 10)
    return call.page("home", spaces=list(visible.values()), counts=counts, memories=recent)


@route("GET /spaces/{slug}", "member")
def space_page(call: Call) -> Response:
    space = spaces.get(call.db, call.member, call.path["slug"])
    rows = documents.recent(call.db, [space.id], _PAGE + 1, call.number("before"), call["repo"])
    older = rows[_PAGE - 1].id if len(rows) > _PAGE else 0
    bound = spaces.repositories(call.db, space.id)
    return call.page("space", tab="home", space=space, memories=rows[:_PAGE], older=older, repositories=bound)


@route("POST /spaces/{slug}/bindings/{id:id}/delete", "member")
def unbind(call: Call) -> Response:
    space = spaces.get(call.db, call.member, call.path["slug"], spaces.CONTRIBUTE)
    spaces.unbind(call.db, call.member, space, call.path["id"])
    return go(f"/spaces/{space.slug}")


@route("GET /memories/{id:id}", "member")
def memory_page(call: Call) -> Response:
    asked = documents.get(call.db, call.member, call.path["id"])
    memory, *attached = documents.bundle(call.db, asked) or [asked]
    if memory.id != asked.id:
        return go(f"/memories/{memory.id}#d{asked.id}")
    try:
        summary = msgspec.json.decode(memory.summary, type=Summary)
    except (ValueError, RecursionError):
        summary = None  # Written from a conversation, or by another client: its Markdown is the page.
    text = memory.content.removeprefix(f"# {memory.title}\n")
    return call.page("memory", tab="home", memory=memory, summary=summary, text=text, attached=attached)


@route("POST /memories/{id:id}/delete", "member")
def delete_memory(call: Call) -> Response:
    return go(f"/spaces/{documents.delete(call.db, call.member, call.path['id']).slug}")


@route("GET /search", "member")
def search_page(call: Call) -> Response:
    visible, query = spaces.visible(call.db, call.member), call["q"][:1000]
    within = [spaces.get(call.db, call.member, call["space"]).id] if call["space"] else list(visible)
    found = search.find(call.db, within, query, _PAGE)
    hits = [
        (row, markup.snippet(row.title, found.terms)[1], markup.snippet(row.content, found.terms))
        for row in documents.openings(call.db, within, found.ids)
    ]
    return call.page("search", q=query, hits=hits, complete=found.complete, spaces=visible.values(), most=_PAGE)
