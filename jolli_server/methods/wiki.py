from jolli_server.features.wiki import pages, publish, timelines, upkeep
from jolli_server.features.wiki.pages import Heading
from jolli_server.features.wiki.shelf import Shelf
from jolli_server.methods.registry import Params, method
from jolli_server.methods.search import check_range
from jolli_server.records import Shape
from jolli_server.store.workspace import Workspace


class CompileParams(Params):
    rebuild: bool = False
    """Discard the themes, and what a model wrote of them, and fold every memory again."""


@method("jolli/compile", CompileParams())
def compile(workspace: Workspace, params: CompileParams) -> upkeep.Compiled:
    """Bring the wiki up to date, have the model read what is new if there is one, and write the pages."""
    return upkeep.compile(workspace, rebuild=params.rebuild)


class WikiParams(Params):
    limit: int = 100
    skip: int = 0


class Wiki(Shape):
    pages: list[Heading]
    total: int
    unread: int
    """Pages with decisions that no model has read. `jolli/compile` has them read."""


@method("jolli/wiki", WikiParams(limit=50))
def wiki(workspace: Workspace, params: WikiParams) -> Wiki:
    """List the wiki's pages, the most recently changed first."""
    check_range(params.limit, params.skip)

    def listed(shelf: Shelf) -> Wiki:
        return Wiki(shelf.latest(params.limit, params.skip), shelf.count(), shelf.count("unread = 1"))

    return upkeep.read(workspace, listed)


class ThemeParams(Params):
    slug: str
    """A page's slug, or plain words to find the page by."""


class WikiPage(Shape):
    page: pages.Page
    markdown: str
    path: str | None
    """Its file in the Memory Bank, if that has been written."""


@method("jolli/wikiPage", ThemeParams(slug="webhook-retries"))
def wiki_page(workspace: Workspace, params: ThemeParams) -> WikiPage:
    """Read one page of the wiki. Nothing private is in it."""
    page = pages.build(timelines.find(workspace, params.slug)[0])
    path = (folder := publish.folder(workspace)) and folder / pages.file_name(page.slug)
    return WikiPage(page, pages.markdown(page, links=False), str(path) if path and path.exists() else None)


class TimelineParams(ThemeParams):
    limit: int = 50
    """Most decisions. The latest are kept."""


@method("jolli/timeline", TimelineParams(slug="how webhooks are retried"))
def timeline(workspace: Workspace, params: TimelineParams) -> timelines.Timeline:
    """The decisions of one theme, oldest first, each saying which later one replaced it."""
    check_range(params.limit)
    return timelines.timeline(workspace, params.slug, params.limit)
