"""Standard hover and code lenses, so that any LSP editor shows reasons with no plugin."""

import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import msgspec
from pygls import exceptions as rpc
from pygls.uris import to_fs_path

from jolli_server.errors import JolliError
from jolli_server.features.why import Reason, described
from jolli_server.methods.registry import Method
from jolli_server.methods.why import why
from jolli_server.records import Shape
from jolli_server.transports.lsp_params import converted

COMMAND = "jolli.explainLine"
CAPABILITIES = {
    "textDocumentSync": {"openClose": True, "change": 1},
    "hoverProvider": True,
    "codeLensProvider": {"resolveProvider": False},
    "executeCommandProvider": {"commands": [COMMAND]},
}
_MOST_LENSES = 200
_AT_ONCE = Method(why.name, why.function, why.example, nudges=False)
"""A hover never waits for drafts that are on their way."""
# Text from a teammate must not make the editor fetch an image or offer a link. A word joiner disarms it unseen.
_ACTIVE = re.compile(r"(?<=\])(?=[(:])|(?<=<)(?=\w)")


class _Document(Shape):
    uri: str
    text: str | None = None


class _Change(Shape):
    text: str


class _Position(Shape):
    line: int


class _About(Shape):
    text_document: _Document
    position: _Position | None = None
    content_changes: list[_Change] = []


class _Command(Shape):
    arguments: tuple[str, int]


class Documents:
    """One client's open files. `call` runs a method for it, and `notify` sends it a notification."""

    def __init__(self, call: Callable[[Any, Any], Awaitable[Any]], notify: Callable[[str, Any], None]) -> None:
        self._call, self._notify = call, notify
        self._texts: dict[str, str | None] = {}
        self.handlers: dict[str, Callable[[Any], Any]] = {
            "textDocument/didOpen": self._keep,
            "textDocument/didChange": self._keep,
            "textDocument/didClose": self._keep,
            "textDocument/hover": self._hover,
            "textDocument/codeLens": self._lenses,
            "workspace/executeCommand": self._explain,
        }

    def _keep(self, raw: Any) -> None:
        about = converted(raw, _About)
        text = about.content_changes[-1].text if about.content_changes else about.text_document.text
        self._texts[about.text_document.uri] = text
        if text is None:
            del self._texts[about.text_document.uri]

    async def _hover(self, raw: Any) -> dict[str, Any] | None:
        about = converted(raw, _About)
        for reason in await self._reasons(about.text_document.uri, about.position.line + 1) if about.position else []:
            return {"contents": {"kind": "markdown", "value": _ACTIVE.sub("\u2060", described(reason))}}
        return None

    async def _lenses(self, raw: Any) -> list[dict[str, Any]]:
        """One for each topic, above its longest run of lines."""
        uri, lenses = converted(raw, _About).text_document.uri, []
        for reason in await self._reasons(uri, None):
            line = max(reason.lines, key=lambda run: run[1] - run[0])[0]
            place = {"line": line - 1, "character": 0}
            title = "Why: " + " ".join(reason.topic.title.split())
            command = {"title": title, "command": COMMAND, "arguments": [uri, line]}
            lenses.append({"range": {"start": place, "end": place}, "command": command})
        return lenses

    async def _explain(self, raw: Any) -> None:
        for reason in await self._reasons(*converted(raw, _Command).arguments):
            said = [f'"{evidence.text}"' for evidence in reason.topic.evidence if evidence.text]
            body = reason.topic.decisions or "\n".join(said) or reason.topic.trigger
            message = f"{reason.topic.title} ({reason.commit_hash[:8]})\n{body.replace('**', '')}".strip()
            self._notify("window/showMessage", {"type": 3, "message": _ACTIVE.sub("\u2060", message)})

    async def _reasons(self, uri: str, line: int | None) -> list[Reason]:
        """None, rather than an error, for a file that git does not know: the person asked us nothing."""
        try:
            if not (path := to_fs_path(uri)):
                return []
            params = {"file": path, "line": line, "text": self._texts.get(uri), "limit": _MOST_LENSES}
            result = await self._call(why if line is None else _AT_ONCE, params | {"cwd": str(Path(path).parent)})
        except ValueError:
            return []
        except rpc.JsonRpcException as error:
            if error.code < JolliError.code:
                raise
            return []
        return msgspec.convert(result["reasons"], list[Reason])
