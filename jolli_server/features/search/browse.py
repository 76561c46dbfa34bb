"""Looking through the Memory Bank, across repositories."""

from jolli_server import render
from jolli_server.errors import NotFound
from jolli_server.features.search import everywhere
from jolli_server.features.search.documents import Hit
from jolli_server.features.search.engine import Engine
from jolli_server.features.search.filters import Filters
from jolli_server.features.wiki import pages
from jolli_server.records import Shape
from jolli_server.store import bank
from jolli_server.store.workspace import Workspace
from jolli_server.summary import Summary


class BankRepository(Shape):
    repo: str
    """Its folder's name."""
    branches: dict[str, int]
    """How many memories each has, the most recently changed first."""
    wiki_pages: int


class Bank(Shape):
    folder: str
    repositories: list[BankRepository]
    items: list[Hit]


class BankItem(Shape):
    markdown: str
    summary: Summary | None = None
    page: pages.Page | None = None


def listing(ws: Workspace, filters: Filters, limit: int, skip: int) -> Bank:
    def job(index: Engine) -> Bank:
        repositories = {folder.name: BankRepository(folder.name, {}, 0) for folder in everywhere.folders(ws)}
        for repo, type, branch, count in index.tally():
            if repo in repositories and type == "topic":
                repositories[repo].wiki_pages += count
            elif repo in repositories:
                repositories[repo].branches[branch] = count
        return Bank(str(bank.root(ws)), list(repositories.values()), index.newest(filters, limit, skip))

    return everywhere.run(ws, job)


def item(ws: Workspace, repo: str, id: str) -> BankItem:
    kind, _, key = id.partition(":")
    if repo in (folder.name for folder in everywhere.folders(ws)) and key.replace("-", "").isalnum():
        path = everywhere.file(ws, repo, kind, key)
        if kind == "commit" and (summary := everywhere.summary(path)):
            return BankItem(render.memory(summary), summary=summary)
        if kind == "topic" and (page := everywhere.page(path)):
            return BankItem(pages.markdown(page, links=False), page=page)
    raise NotFound(f"The Memory Bank has no {id!r} in {repo!r}.", "Take `repo` and `id` from a listing or a search.")
