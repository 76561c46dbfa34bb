"""A stand-in for a hosted Space service on loopback, which knows the wire contract and none of our additions."""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import httpx2

from jolli_server import space_key


class FakeSpace:
    def __init__(self):
        self.requests = []  # (verb, path, headers, body)
        self.documents = {}
        self.bindings = {}
        self.failures = []  # a status, or None for a normal answer; one is used up by each request
        self._ids = itertools.count(1)

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.space = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.key = space_key.new(space_key.Issuer("team", f"{self.url}/team", "org"))
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, verb, path, headers, body):
        self.requests.append((verb, path, headers, body))
        if self.failures and (status := self.failures.pop(0)):
            return status, {"error": "scripted", "message": f"Scripted status {status}"}
        if path == "/api/auth/cli-exchange":
            return (200, {"token": "session", "jolliApiKey": self.key}) if body["code"] == "good" else (404, {})
        if headers.get("authorization") != f"Bearer {self.key}":
            return 401, {"error": "unauthorized"}
        if path == "/api/jolli-memory/spaces":
            return 200, [{"id": 7, "name": "Platform Team", "slug": "platform"}]
        if path == "/api/jolli-memory/bindings":
            if body["repoUrl"] in self.bindings:
                return 409, {"error": "binding_already_exists"}
            self.bindings[body["repoUrl"]] = body["jmSpaceId"]
            return 201, {}
        if verb == "DELETE":
            return (200 if self.documents.pop(int(path.rpartition("/")[2]), None) else 404), {}
        if body["repoUrl"] not in self.bindings:
            return 412, {"error": "binding_required"}
        created = body.get("docId") not in self.documents
        id = next(self._ids) if created else body["docId"]
        self.documents[id] = body
        return 200, {"url": f"{self.url}/articles/{id}", "docId": id, "jrn": f"doc:{id}", "created": created}


def come_back(url, **query):
    """What the browser does after signing in at `url`."""
    asked = dict(parse_qsl(urlsplit(url).query))
    return httpx2.get(asked["cli_callback"], params={"state": asked["state"]} | query, trust_env=False, timeout=60)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        headers = {name.lower(): value for name, value in self.headers.items()}
        status, reply = self.server.space.answer(self.command, self.path, headers, body)
        self.send_response(status)
        self.send_header("Location", f"{self.server.space.url}/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_DELETE = do_POST

    def log_message(self, *_):
        pass
