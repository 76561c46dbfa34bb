"""Pushing memories to a Space. Each is sent whole, and sending it again updates it."""

import hashlib
from collections.abc import Iterable
from typing import Literal

from jolli_server import render
from jolli_server.errors import JolliError, NotFound, SpaceError
from jolli_server.features.space import binding, documents
from jolli_server.features.space.client import Client, Refused, signed_in
from jolli_server.features.space.wire import Receipt, Space
from jolli_server.git import commits
from jolli_server.records import Record, Shape
from jolli_server.store.index import Stored
from jolli_server.store.workspace import Workspace

_PATH = "/api/push/jollimemory"


class PushedMemory(Shape):
    commit_hash: str
    title: str
    url: str
    """Its page on the server."""
    created: bool
    """False if it updated an earlier push."""
    attachments: int
    """How many plans and notes went with it."""
    space: str | None = None
    """The name of the Space that it is in, if the server says."""


class Pushed(Shape):
    type: Literal["pushed", "binding_required"]
    message: str
    memories: list[PushedMemory]
    spaces: list[Space]
    """With `binding_required`: let the user choose one, and push again with `space`."""


class PushState(Shape):
    action: Literal["sign-in", "share", "update"]
    label: str
    """For the button."""
    url: str | None = None
    """The memory's page, once it has been pushed from this clone."""
    changed: bool = False
    """The memory has changed since it was pushed."""


class _Sent(Record):
    """What one server holds for one commit."""

    ids: dict[str, int] = {}
    url: str = ""
    revision: str = ""
    stale: list[int] = []
    """Documents that are still to be deleted."""


def push(ws: Workspace, client: Client, memories: list[Stored], space: str | None) -> Pushed:
    if space:
        binding.bind(client, ws.repo, space)
    url, done = binding.repo_url(ws.repo), list[PushedMemory]()
    with ws.private.lock("push"):
        for stored in memories:
            ws.ctx.progress(f"Pushing {stored.memory.commit_hash[:8]}", len(done), len(memories))
            try:
                done.append(_push(ws, client, stored, url))
            except SpaceError as error:
                if isinstance(error, Refused) and error.complaint.error == "binding_required":
                    return _choose(client, done)
                if done:
                    raise SpaceError(error.message, f"{len(done)} of {len(memories)} went. Push again.") from None
                raise
    # Someone else may have bound the repository, so say where its memories went.
    where = f"{done[-1].space}, at {client.origin}" if done[-1].space else client.origin
    return Pushed("pushed", f"Pushed {render.count(len(done), 'memory', 'memories')} to {where}.", done, [])


def of_branch(ws: Workspace, base: str | None) -> list[Stored]:
    """The memories since `base`, oldest first. With no base: since the trunk, or else HEAD's alone."""
    head, start = ws.repo.resolve("HEAD"), base and ws.repo.resolve(base)
    if base and not start:
        raise NotFound(f"There is no branch or commit `{base}`.", "Check the name.")
    hashes = commits.between(ws.repo, [head], [start] if start else ws.index.tips.landed or [head]) if head else []
    if not base and not hashes and head:
        hashes = [head]
    if found := ws.index.many(reversed(hashes)):
        return list(found.values())
    raise NotFound(f"No commit {f'since {base}' if base else 'here'} has a memory.", "`jolli view` lists the memories.")


def state(ws: Workspace, stored: Stored) -> PushState:
    try:
        client = signed_in(ws)
    except JolliError:
        return PushState("sign-in", "Sign in to share")
    sent = ws.private.load(_file(client, stored.memory.commit_hash), _Sent)
    if not sent or not sent.url:
        return PushState("share", "Share in Jolli")
    return PushState("update", "Update on Jolli", sent.url, sent.revision != stored.revision)


def _choose(client: Client, done: list[PushedMemory]) -> Pushed:
    spaces = [space for space in client.spaces().spaces if space.can_contribute]
    advice = "Choose the Space to push to." if spaces else "Ask an admin for the right to contribute to one."
    return Pushed("binding_required", f"This repository is not bound to a Space. {advice}", done, spaces)


def addresses(ws: Workspace, commits: Iterable[str]) -> list[str]:
    """The pages that these commits' memories were pushed to, on any server."""
    servers = [folder.name for folder in (ws.private.folder / "pushed").glob("*")]
    found = (ws.private.load(f"pushed/{server}/{commit}.json", _Sent) for commit in commits for server in servers)
    return [sent.url for sent in found if sent and sent.url]


def _push(ws: Workspace, client: Client, stored: Stored, repo_url: str) -> PushedMemory:
    commit, parts = stored.memory.commit_hash, documents.of(stored, repo_url)
    file = _file(client, commit)
    sent = ws.private.load(file, _Sent) or _Sent()
    # A rewritten commit takes over its source's documents, so a link that was handed out keeps working.
    sources = [_file(client, source) for source in _superseded(ws, stored)]
    for earlier in filter(None, (ws.private.load(source, _Sent) for source in sources)):
        sent.stale += [*earlier.ids.values(), *earlier.stale]
        sent.ids = earlier.ids | sent.ids
    receipts = {}
    for name, document in parts.items():
        document.doc_id = sent.ids.get(name)
        receipts[name] = client.ask("POST", _PATH, document, Receipt)
        sent.stale += [document.doc_id] if document.doc_id is not None else []
        sent.ids[name] = receipts[name].doc_id
        ws.private.save(file, sent, durable=False)
        while sources:
            ws.private.remove(sources.pop())
    ids = {name: sent.ids[name] for name in parts}
    for id in sorted({*sent.stale, *sent.ids.values()} - {*ids.values()}):
        try:
            client.send("DELETE", f"{_PATH}/{id}")
        except Refused as error:
            if error.status not in (403, 404):
                raise
    # An editor opens this address, so it cannot lead off the server.
    first = receipts["summary"]
    url = first.url if first.url.startswith(f"{client.origin}/") else f"{client.origin}/{first.url.lstrip('/')}"
    ws.private.save(file, _Sent(ids, url, stored.revision))
    space = first.jm_space.name if first.jm_space else None
    return PushedMemory(commit, parts["summary"].title, url, first.created, len(parts) - 1, space)


def _superseded(ws: Workspace, stored: Stored) -> list[str]:
    found, edge = dict[str, Stored](), [stored]
    while edge:
        sources = ws.index.many(link.commit for each in edge for link in each.memory.sources)
        edge = [source for commit, source in sources.items() if source.status == "superseded" and commit not in found]
        found |= {source.memory.commit_hash: source for source in edge}
    return [commit for commit in found if commit != stored.memory.commit_hash]


def _file(client: Client, commit: str) -> str:
    """A document's id means something only to the server that gave it."""
    return f"pushed/{hashlib.sha256(client.origin.encode()).hexdigest()[:16]}/{commit}.json"
