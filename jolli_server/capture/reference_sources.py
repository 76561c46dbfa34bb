"""The trackers and document stores whose tool results become references.

People name their MCP servers as they like, so a source is known by its tool's name and its result's shape.

A path is keys joined by dots, into the object that the tool returned. `input.` leads into the call's arguments,
`top.` into the whole result, and `*` takes every item of a list. `a|b` takes the first that has a value.
"""

from typing import NamedTuple


class Source(NamedTuple):
    name: str
    label: str
    tools: str
    """A pattern for the end of the tool's name, in lower case with letters and digits only."""
    id: tuple[str, str]
    """A path, and a pattern that its value must hold. The pattern's groups, joined by `#`, are the id."""
    title: str
    url: tuple[str, str]
    """A path, or a template if it has `{id}`; and a pattern for how the address begins."""
    body: str
    fields: dict[str, str] = {}
    """Paths, by label."""
    limit: int = 4000
    needs: tuple[str, ...] = ()
    """Paths that must have a value."""
    bookmark: bool = False
    """Only the address is kept for the reader, and no model sees it."""


ANY_TOOL = ""
KEY = r"([A-Z][A-Z\d_]*-\d+)$"
DIGITS = r"^(\d+)$"
GITHUB = r"https://github\.com/([\w.-]+/[\w.-]+)/(?:issues|pull)/(\d+)"

SOURCES = (
    Source(
        "linear",
        "Linear",
        "(?<!listissues)(?<!searchissues)",
        id=("identifier|id", f"^{KEY}"),
        title="title",
        url=("url", r"https://linear\.app/"),
        body="description|text",
        fields={"Status": "status|state", "Priority": "priority", "Labels": "labels"},
    ),
    Source(
        "confluence",
        "Confluence",
        "getconfluencepage",
        id=("id", DIGITS),
        title="title",
        url=("webUrl", r"https://[^/]+/wiki/"),
        body="body",
        fields={"Space": "space.name", "Author": "author.displayName", "Type": "type"},
        limit=30_000,
    ),
    Source(
        "jira",
        "Jira",
        ANY_TOOL,
        id=("key|id", f"(?:^|/){KEY}"),
        title="fields.summary|summary|title",
        url=("webUrl|url|self", r"https?://[^?#]+/(?:browse|rest/api/\w+/issue)/"),
        body="fields.description|description|text",
        fields={
            "Status": "fields.status|metadata.status|status",
            "Priority": "fields.priority|metadata.priority|priority",
            "Labels": "fields.labels|labels",
        },
    ),
    Source(
        "github",
        "GitHub",
        ANY_TOOL,
        id=("html_url|url", GITHUB),
        title="title",
        url=("html_url|url", GITHUB),
        body="body",
        fields={
            "State": "state",
            "Labels": "labels",
            "Assignees": "assignees",
            "Milestone": "milestone",
            "Type": "issue_type",
        },
    ),
    Source(
        "notion",
        "Notion",
        "fetch",
        id=("url", r"(?i)([\da-f]{32})(?:[?#].*)?$"),
        title="title",
        url=("url", r"https://(?:(?:www\.)?notion\.so|app\.notion\.com|[\w-]+\.notion\.site)/"),
        body="page",
        limit=30_000,
        needs=("is_page",),
    ),
    Source(
        "asana",
        "Asana",
        "gettask",
        id=("gid", DIGITS),
        title="name",
        url=("permalink_url", r"https://app\.asana\.com/"),
        body="notes",
        fields={"Assignee": "assignee.name"},
    ),
    Source(
        "monday",
        "monday.com",
        "getboarditemspage",
        id=("id", DIGITS),
        title="name",
        url=("url", r"https://[\w-]+\.monday\.com/"),
        body="item_description.blocks.*.content.deltaFormat",
        fields={"Board": "top.board.name"},
        needs=("input.itemIds",),
    ),
    Source(
        "slack",
        "Slack",
        "readthread",
        id=("thread", r"^(\w+-\d+\.\d+)$"),
        title="opening",
        url=("link", r"https://[\w.-]+\.slack\.com/archives/"),
        body="messages",
        fields={"Replies": "replies", "Channel": "input.channel_id"},
        limit=8000,
    ),
    Source(
        "zoom-meeting",
        "Zoom meeting",
        "getmeetingassets",
        id=("meeting_uuid", "(.+)"),
        title="topic",
        url=("meeting_summary.summary_doc_url|deep_url", "https://"),
        body="meeting_summary.summary_markdown",
        fields={"Started": "start_time", "Meeting": "meeting_number"},
        limit=20_000,
        needs=("meeting_summary.summary_markdown",),
    ),
    Source(
        "zoom-doc",
        "Zoom doc",
        "hubgetfilecontent",
        id=("input.fileId", r"^([\w-]+)$"),
        title="file_name",
        url=("https://docs.zoom.us/doc/{id}", ""),
        body="file_content",
        limit=30_000,
    ),
    Source(
        "context7",
        "Context7",
        "querydocs",
        id=("input.libraryId", r"^(/[\w.@-]+(?:/[\w.@-]+)+)$"),
        title="library",
        url=("https://context7.com{id}", ""),
        body="input.query",
        limit=2000,
        bookmark=True,
    ),
)
BY_NAME = {source.name: source for source in SOURCES}
