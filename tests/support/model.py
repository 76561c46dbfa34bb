"""A stand-in for a model's API on loopback: Anthropic's Messages stream, and OpenAI's chat completions stream."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class FakeModel:
    """A failure is an HTTP status, or one of: cut, max_tokens, refusal, not-schema, error-event, hangup."""

    def __init__(self):
        self.requests = []
        self.headers = []  # one dict per request, with names in lower case
        self.paths = []
        self.reply = None  # a dict, raw text, or a function of the request; None fills in the request's schema
        self.failures = []  # one is used up by each request
        self.outage = None  # the failure of every request
        self.retry_after = None  # the header sent with a failing status
        self.gate = threading.Event()  # replies wait while it is clear
        self.gate.set()
        self._lock = threading.Lock()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.gate.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def prompts(self):
        """The system and user text of each request."""
        return [
            "\n".join(_text(part) for part in [body.get("system"), *(m["content"] for m in body["messages"])] if part)
            for body in self.requests
        ]

    def _arrive(self, path, headers, body):
        with self._lock:
            self.paths.append(path)
            self.headers.append({name.lower(): value for name, value in headers.items()})
            failure = self.failures.pop(0) if self.failures else self.outage
            self.requests.append(body)
            return failure

    def _answer(self, body):
        reply = self.reply(body) if callable(self.reply) else self.reply
        if reply is None:
            reply = instance(schema_of(body))
        return reply if isinstance(reply, str) else json.dumps(reply)


def schema_of(body):
    """The JSON schema that a request asks its reply to follow."""
    if "response_format" in body:
        return body["response_format"]["json_schema"]["schema"]
    return body["output_config"]["format"]["schema"]


def instance(schema, root=None, name="text"):
    """A small valid value: every property, one item per array, no empty string."""
    root = root or schema
    if "$ref" in schema:
        return instance(root["$defs"][schema["$ref"].rpartition("/")[2]], root, name)
    if "anyOf" in schema:
        return instance(next(one for one in schema["anyOf"] if one.get("type") != "null"), root, name)
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {key: instance(value, root, key) for key, value in schema["properties"].items()}
    if schema["type"] == "array":
        return [instance(schema["items"], root, name)]
    return {"string": f"Model {name}", "integer": 1, "number": 1, "boolean": True}[schema["type"]]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server.model
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        failure = model._arrive(self.path, self.headers, body)
        model.gate.wait()
        with contextlib.suppress(ConnectionError):  # tests kill clients that are waiting
            if isinstance(failure, int):
                self._start(failure, "application/json", model.retry_after)
                self.wfile.write(json.dumps(_error(f"Scripted status {failure}")).encode())
            elif failure != "hangup":
                text = "Here is some prose instead." if failure == "not-schema" else model._answer(body)
                self._stream(body, text, failure)

    def _stream(self, body, text, failure):
        self._start(200, "text/event-stream")
        wire = _chat_events if self.path.endswith("/chat/completions") else _message_events
        opening, closing = wire(body, text[: len(text) // 2], text[len(text) // 2 :], failure)
        ending = {"cut": [], "error-event": [_error("Overloaded")]}.get(failure, closing)
        for event in opening + ending:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if wire is _chat_events and ending is closing:
            self.wfile.write(b"data: [DONE]\n\n")

    def _start(self, status, kind, retry_after=None):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        if retry_after is not None:
            self.send_header("Retry-After", str(retry_after))
        self.end_headers()

    def log_message(self, *_):
        pass


def _message_events(body, first, second, failure):
    def delta(text):
        return {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}}

    usage = {"input_tokens": 100, "output_tokens": 1, "cache_read_input_tokens": 10}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "content": []}
    stop = failure if failure in ("max_tokens", "refusal") else "end_turn"
    return [
        {"type": "message_start", "message": message | {"stop_reason": None, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        delta(first),
    ], [
        delta("" if failure == "max_tokens" else second),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 20}},
        {"type": "message_stop"},
    ]


def _chat_events(body, first, second, failure):
    def chunk(text, stop=None):
        return {"model": body["model"], "choices": [{"index": 0, "delta": {"content": text}, "finish_reason": stop}]}

    usage = {"prompt_tokens": 110, "completion_tokens": 20, "prompt_tokens_details": {"cached_tokens": 10}}
    stop = {"max_tokens": "length", "refusal": "content_filter"}.get(failure, "stop")
    return [chunk(first)], [chunk("" if failure == "max_tokens" else second, stop), {"choices": [], "usage": usage}]


def _error(message):
    return {"type": "error", "error": {"type": "api_error", "message": message}}


def _text(content):
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)
