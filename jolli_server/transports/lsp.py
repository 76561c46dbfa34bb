"""Every method of the registry as JSON-RPC in the Language Server Protocol's framing. protocol.md is the contract."""

import asyncio
import contextlib
import json
import logging
from functools import cache, partial
from pathlib import Path
from typing import Any

import msgspec
from pygls import exceptions as rpc
from pygls.protocol import JsonRPCNotification, JsonRPCProtocol, JsonRPCRequestMessage, default_converter
from pygls.server import JsonRPCServer
from pygls.uris import to_fs_path

from jolli_server import __version__
from jolli_server.context import Context, Env
from jolli_server.errors import JolliError
from jolli_server.methods.registry import Method, methods
from jolli_server.records import Shape
from jolli_server.transports import stdio
from jolli_server.transports.lsp_documents import CAPABILITIES, Documents
from jolli_server.transports.lsp_framing import MAX_MESSAGE_BYTES, Reader, Writer, bodies
from jolli_server.transports.lsp_params import converted
from jolli_server.transports.lsp_progress import WorkDone
from jolli_server.transports.lsp_watch import Watcher
from jolli_server.transports.threads import in_thread

# Seconds that running requests get to finish. Editors kill a server that takes two to shut down.
_GRACE_AT_SHUTDOWN = 1
_GRACE_AT_END_OF_INPUT = 5
_GRACE_WHEN_CANCELLED = 5

_NOT_INITIALIZED = -32002

_converter = cache(default_converter)
_log = logging.getLogger(__name__)
# pygls logs whole messages, secrets and all, and a traceback for every expected failure.
logging.getLogger("pygls").setLevel(logging.CRITICAL)


async def serve(reader: Reader, writer: Writer, cwd: Path, env: Env) -> int:
    """Serve one client until `exit` or the end of its input, and return its exit code. The caller closes `writer`."""
    connection = JsonRPCServer(_Connection, _converter).protocol
    assert isinstance(connection, _Connection)
    connection.open(writer, cwd, env)
    with contextlib.suppress(ConnectionError):
        async for body in bodies(reader):
            await connection.receive(body)
            if connection.exited:
                break
    if not connection.shut_down:
        await connection.finish(_GRACE_AT_SHUTDOWN if connection.exited else _GRACE_AT_END_OF_INPUT)
    connection.watcher.stop()
    return int(connection.exited and not connection.shut_down)


def serve_stdio(cwd: Path, env: Env) -> int:
    with stdio.claimed() as streams:
        return asyncio.run(serve(streams, streams, cwd, env))


class _Folder(Shape):
    uri: str


class _Window(Shape):
    work_done_progress: bool | None = None


class _Capabilities(Shape):
    window: _Window | None = None


class _Initialize(Shape):
    root_uri: str | None = None
    workspace_folders: list[_Folder] | None = None
    root_path: str | None = None
    capabilities: _Capabilities | None = None


class _Tokens(Shape):
    work_done_token: int | str | None = None


class _Connection(JsonRPCProtocol):
    """pygls dispatches, cancels and replies. Messages are checked here, as it leaves many bad ones unanswered."""

    def open(self, writer: Writer, cwd: Path, env: Env) -> None:
        self.set_writer(writer)  # type: ignore[arg-type]  # It is never asked to close.
        self.cwd, self.env = cwd, env
        self.begun = self.exited = self.shut_down = self.can_create_progress = False
        self.working: dict[asyncio.Future[Any], Context] = {}
        self.answering: dict[asyncio.Task[Any], WorkDone] = {}
        self.watcher = Watcher(env, self.notify)
        self.fm.add_builtin_feature("initialize", self._initialize)
        for name, method in methods().items():
            self.fm.add_builtin_feature(name, partial(self._call, method))
        for name, handler in Documents(self._call, self.notify).handlers.items():
            self.fm.add_builtin_feature(name, handler)

    async def receive(self, body: bytes | None) -> None:
        if body is None:
            limit = f"A message may hold at most {MAX_MESSAGE_BYTES:,} bytes."
            return self._refuse(None, rpc.JsonRpcInvalidRequest(limit))
        try:
            message = json.loads(body)
        except (ValueError, RecursionError) as error:
            return self._refuse(None, rpc.JsonRpcParseError(f"The message is not valid JSON: {error}."))
        match message:
            case {"jsonrpc": "2.0", "method": str(name), "id": key} if _is_id(key):
                await self._request(key, name, message.get("params"))
            case {"jsonrpc": "2.0", "method": str(name)} if "id" not in message:
                self._notification(name, message.get("params"))
            case {"id": key} if "method" not in message and ("result" in message or "error" in message):
                self._response(key, refused=message.get("error") is not None)
            case _:
                key = message.get("id") if isinstance(message, dict) else None
                rule = 'A request is one object with "jsonrpc": "2.0", a string or integer `id`, and a `method`.'
                self._refuse(key if _is_id(key) else None, rpc.JsonRpcInvalidRequest(rule))
        # A new request starts before the next message is read, which may cancel it or end the connection.
        return await asyncio.sleep(0)

    async def finish(self, grace: float) -> None:
        """Let running requests end, then ask them to stop, then give up on them. Each is answered."""
        for seconds in (grace, _GRACE_WHEN_CANCELLED):
            if self.working:
                await asyncio.wait(self.working, timeout=seconds)
            for ctx in self.working.values():
                ctx.cancelled.set()
        if self.answering:
            _, stuck = await asyncio.wait(self.answering, timeout=0.1)
            for task in stuck:
                task.cancel()
            await asyncio.gather(*stuck, return_exceptions=True)

    async def _request(self, key: int | str, name: str, params: Any) -> None:
        if self.shut_down:
            self._refuse(key, rpc.JsonRpcInvalidRequest("The server is shut down, and waits for `exit`."))
        elif not self.begun and name != "initialize":
            self._refuse(key, rpc.JsonRpcException("Send `initialize` first.", _NOT_INITIALIZED))
        elif name == "shutdown":
            self.shut_down = True
            await self.finish(_GRACE_AT_SHUTDOWN)
            self._send_response(key)
        else:
            self.handle_message(JsonRPCRequestMessage(key, name, self.VERSION, params))

    def _notification(self, name: str, params: Any) -> None:
        match name, params:
            case "exit", _:
                self.exited = True
            case "$/cancelRequest", {"id": key} if _is_id(key) and key not in self._result_types:
                self._handle_cancel_notification(key)
            case "window/workDoneProgress/cancel", {"token": token}:
                for task, progress in self.answering.items():
                    if progress.token == token:
                        task.cancel()
            case _ if name in self.fm.builtin_features and self.begun and not self.shut_down:
                self.handle_message(JsonRPCNotification(name, self.VERSION, params))

    def _response(self, key: Any, *, refused: bool) -> None:
        # pygls keeps both sides' requests in one table, and would let a client answer its own.
        if _is_id(key) and key in self._result_types:
            self._handle_response(key, error=rpc.JsonRpcInternalError().to_response_error() if refused else None)

    def _refuse(self, key: Any, error: rpc.JsonRpcException) -> None:
        self._send_response(key, error=error.to_response_error())

    def _initialize(self, raw: Any) -> dict[str, Any]:
        params = converted(raw, _Initialize)
        uris = [params.root_uri, *(folder.uri for folder in params.workspace_folders or [])]
        try:
            self.cwd /= next(filter(None, (to_fs_path(uri) for uri in uris if uri)), params.root_path or "")
        except ValueError as error:
            raise rpc.JsonRpcInvalidParams(f"The workspace's URI is not valid: {error}.") from None
        window = params.capabilities and params.capabilities.window
        self.can_create_progress = bool(window and window.work_done_progress)
        self.begun = True
        return {
            "capabilities": {**CAPABILITIES, "experimental": {"methods": sorted(methods())}},
            "serverInfo": {"name": "jolli", "version": __version__},
        }

    async def _call(self, method: Method[Any, Any], raw: Any) -> Any:
        progress = WorkDone(self, method.name, converted(raw, _Tokens).work_done_token, self.can_create_progress)
        params = converted({key: raw[key] for key in raw or {} if key != "workDoneToken"}, method.params)
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task

        def report(message: str, done: int | None, total: int | None) -> None:
            loop.call_soon_threadsafe(progress.report, message, done, total)

        ctx = Context(self.cwd, self.env, report)
        if method.name.startswith("jolli/") and method.name != "jolli/why":  # Hovers would add every folder.
            self.watcher.add(ctx.path(params.cwd or "."))
        work = in_thread(partial(_outcome, method, ctx, params))
        self.working[work], self.answering[task] = ctx, progress
        work.add_done_callback(self.working.pop)
        task.add_done_callback(self.answering.pop)
        try:
            # A cancelled request is answered at once, but its thread stays in `working` until it has really stopped.
            outcome = await asyncio.shield(work)
        except asyncio.CancelledError:
            ctx.cancelled.set()
            raise
        finally:
            progress.end()
        if isinstance(outcome, rpc.JsonRpcException):
            raise outcome
        return outcome

    def _serialize_message(self, data: Any) -> dict[str, Any]:
        """Results are plain values already, so pygls's converter need not walk them."""
        fields = {field.name: getattr(data, field.name) for field in data.__attrs_attrs__}
        return {name: value for name, value in fields.items() if value is not None or name != "data"}


def _outcome(method: Method[Any, Any], ctx: Context, params: Any) -> Any:
    """A method's result as plain values, or the error to answer with."""
    try:
        return msgspec.to_builtins(method(ctx, params), str_keys=True)
    except JolliError as error:
        return rpc.JsonRpcException(error.message, error.code, {"nextStep": error.next_step})
    except OSError as error:
        return rpc.JsonRpcException(str(error), JolliError.code, {"nextStep": ""})
    except BaseException as error:
        _log.exception("%s failed", method.name)
        step = "Report it, with the traceback on the server's standard error."
        return rpc.JsonRpcInternalError(f"jolli hit a bug ({type(error).__name__}).", data={"nextStep": step})


def _is_id(key: Any) -> bool:
    return type(key) in (int, str)
