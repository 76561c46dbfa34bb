import os
from typing import Literal

from msgspec import field

from jolli_server.errors import BadInput
from jolli_server.features.search import bodies, browse, everywhere, repository
from jolli_server.features.search.documents import Results
from jolli_server.features.search.filters import Filters, moment
from jolli_server.methods.registry import Params, method
from jolli_server.records import Shape
from jolli_server.store.workspace import Workspace

_MOST_HITS = 1000


class SearchParams(Params):
    query: str = ""
    """Words or a whole question. No character has a special meaning."""
    limit: int = 20
    """Most hits, up to 1,000."""
    type: Literal["commit", "topic"] | None = None
    """Only commits, or only wiki pages."""
    since: str | None = None
    """An ISO date or time, or an age: `7d`, `2w`, `1m`, `3y`."""
    branch: str | None = None
    """Only work that was done on this branch, wherever it is now."""
    file: str | None = None
    """Only work that touched this file or folder."""
    author: str | None = None
    """Part of the author's name or address."""
    hashes: list[str] = field(default_factory=list)
    """Return the whole topics of these commits, instead of searching."""
    budget: int | None = None
    """Most tokens in the result."""
    all_repos: bool = False
    """Search every repository in the Memory Bank. This needs no repository."""


@method("jolli/search", SearchParams(query="why do webhooks retry with jitter?", since="2026-04-01", limit=5))
def search(workspace: Workspace, params: SearchParams) -> Results:
    """Search the memories of every branch, and the wiki, best hit first. A rewritten commit appears once."""
    check_range(params.limit)
    if params.budget is not None and params.budget < 20:
        raise BadInput(f"A budget of {params.budget} tokens holds nothing.", "Allow at least 20.")
    since = "" if params.since is None else moment(params.since)
    if params.hashes:
        results = bodies.load(workspace, params.hashes, all_repos=params.all_repos)
    elif params.query.strip():
        file = _in_repository(workspace, params.file or "")
        filters = Filters(params.type or "", since, params.branch or "", file, params.author or "")
        source = everywhere if params.all_repos else repository
        results = source.search(workspace, params.query, filters, params.limit)
    else:
        raise BadInput("There is nothing to search for.", "Give some words, or a question.")
    return bodies.fit(results, params.budget) if params.budget else results


class Reindexed(Shape):
    memories: int


@method("jolli/reindex", Params())
def reindex(workspace: Workspace, params: Params) -> Reindexed:
    """Build the search index again from the stored memories. It keeps itself current, so this is rarely needed."""
    repository.purge(workspace)
    repository.catch_up(workspace)
    return Reindexed(workspace.index.count())


class BankParams(Params):
    repo: str | None = None
    """List the items of this repository only."""
    branch: str | None = None
    type: Literal["commit", "topic"] = "commit"
    """List memories, or wiki pages."""
    limit: int = 100
    skip: int = 0


@method("jolli/bank", BankParams(repo="shop", branch="main"), nudges=False)
def bank(workspace: Workspace, params: BankParams) -> browse.Bank:
    """Browse the Memory Bank: its repositories and their branches, and a page of items, newest first.

    It needs no repository. To search the Memory Bank, use `jolli/search` with `allRepos`.
    """
    check_range(params.limit, params.skip)
    filters = Filters(params.type, branch=params.branch or "", repo=params.repo or "")
    return browse.listing(workspace, filters, params.limit, params.skip)


class BankItemParams(Params):
    repo: str
    id: str
    """As a hit or a listed item has it."""


@method("jolli/bankItem", BankItemParams(repo="shop", id="topic:webhook-retries"), nudges=False)
def bank_item(workspace: Workspace, params: BankItemParams) -> browse.BankItem:
    """Read a memory or a wiki page from the Memory Bank. It needs no repository."""
    return browse.item(workspace, params.repo, params.id)


def check_range(limit: int, skip: int = 0) -> None:
    if not 1 <= limit <= _MOST_HITS:
        raise BadInput(f"The limit is {limit}.", f"Choose one from 1 to {_MOST_HITS:,}.")
    if not 0 <= skip < 2**31:
        raise BadInput(f"{skip} items cannot be skipped.", "Give a count, from 0.")


def _in_repository(workspace: Workspace, typed: str) -> str:
    if "\0" in typed:
        raise BadInput("A path cannot hold a null character.")
    if not os.path.isabs(typed) and typed.replace("\\", "/").partition("/")[0] not in (".", "..", "~"):
        return typed.replace(os.sep, "/")
    path = workspace.ctx.path(typed).resolve()
    if not path.is_relative_to(workspace.repo.root):
        raise BadInput(f"{typed} is outside the repository.", "Name a file or folder inside it.")
    return "/".join(path.relative_to(workspace.repo.root).parts)
