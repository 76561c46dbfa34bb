"""Where a memory's text has gone that forgetting it here does not reach."""

from collections.abc import Collection

from jolli_server.features import bank_sync, pull_request, sync
from jolli_server.features.importing import original
from jolli_server.features.space import push
from jolli_server.git import objects
from jolli_server.git.refs import FETCHED
from jolli_server.store import bank, history
from jolli_server.store.workspace import Workspace

_WITHDRAW = "The next `jolli sync` offers to withdraw it, but the host and teammates may have kept copies."


def sentences(ws: Workspace, commits: Collection[str], sharers: list[str], pinned: list[str]) -> list[str]:
    said = []
    if _holds(ws, FETCHED, list(map(history.folder, commits))):
        said.append(f"It was published to the team. {_WITHDRAW}")
    elif sync.status(ws).last_synced_at and not ws.repo.resolve(FETCHED):
        said.append(f"It may have been published to the team. {_WITHDRAW}")
    for url, described in (ws.private.load(pull_request.PUBLISHED, dict[str, list[str]]) or {}).items():
        if not set(commits).isdisjoint(described):
            said.append(f"It was published in {url}. Change that description, and delete its edit history there.")
    said += [f"It was published at {url}. Delete it there." for url in push.addresses(ws, commits)]
    if (synced := bank_sync.status(ws.env)).last_synced_at:
        said.append(
            f"`jolli sync-memory-bank` takes it off your other devices. The history of {synced.remote} keeps it."
        )
    if (bank.root(ws) / ".git").exists():
        said.append(f"The git history of the Memory Bank, {bank.root(ws)}, and its remote may still hold it.")
    if not set(commits).isdisjoint(ws.private.load(original.SEEN, dict[str, str]) or ()):
        said.append("The original Jolli's own branch, database and Memory Bank still hold it. We never write those.")
    if sharers:
        names = ", ".join(hash[:8] for hash in sharers[:10]) + f" and {len(sharers) - 10} more" * (len(sharers) > 10)
        said.append(f"What it shares with other memories (turns, plans, notes or references) stays: {names}.")
    return said + [f"{id} is pinned, so it stays and goes with later commits. See `jolli pending`." for id in pinned]


def _holds(ws: Workspace, ref: str, folders: list[str]) -> bool:
    return bool(ws.repo.resolve(ref)) and any(path.endswith(".json") for path in objects.listing(ws.repo, ref, folders))
