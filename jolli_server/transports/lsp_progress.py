"""One request's `$/progress`: a begin, at most twenty reports a second, and an end."""

import asyncio
import uuid
from concurrent.futures import Future
from typing import Any

from lsprotocol.types import PROGRESS, WINDOW_WORK_DONE_PROGRESS_CREATE
from pygls.protocol import JsonRPCProtocol

_PAUSE = 0.05


class WorkDone:
    """Lives on the event loop. With no `token` from the client, it makes one if `can_create`, or else stays silent."""

    def __init__(self, protocol: JsonRPCProtocol, title: str, token: int | str | None, can_create: bool) -> None:
        self.token = str(uuid.uuid4()) if token is None else token
        self._protocol = protocol
        self._title = title
        self._usable = token is not None
        self._must_create = token is None and can_create
        self._latest: dict[str, Any] | None = None
        self._begun = self._ended = self._pausing = False

    def report(self, message: str, done: int | None, total: int | None) -> None:
        if self._ended:
            return
        self._latest = {"message": message, "cancellable": True}
        if done is not None and total:
            self._latest["percentage"] = max(0, min(100, int(100 * done / total)))
        if self._must_create:
            self._must_create = False
            asked = self._protocol.send_request(WINDOW_WORK_DONE_PROGRESS_CREATE, {"token": self.token})
            asked.add_done_callback(self._created)
        if not self._pausing:
            self._flush()

    def end(self) -> None:
        self._ended = True
        self._flush()

    def _created(self, answer: Future[Any]) -> None:
        self._usable = answer.exception() is None
        self._flush()

    def _flush(self) -> None:
        self._pausing = False
        if self._usable and self._latest:
            self._send(({"kind": "report"} if self._begun else {"kind": "begin", "title": self._title}) | self._latest)
            self._latest, self._begun, self._pausing = None, True, True
            asyncio.get_running_loop().call_later(_PAUSE, self._flush)
        if self._begun and self._ended:
            self._begun = False
            self._send({"kind": "end"})

    def _send(self, value: dict[str, Any]) -> None:
        self._protocol.notify(PROGRESS, {"token": self.token, "value": value})
