import json
import os
import re
import shutil
import sys
import threading
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

from jolli_server.errors import BadInput
from jolli_site import render

ODD = '@it\'s "a" $(b) `c` ${d} \\e & é😀 #?/%20 </code> true'
BODY = {"text": ODD + "\n\u2028", "on": True, "none": None, "list": [1.5, {"it's": False}]}
RUN = {
    "cURL": ("curl", "sample.sh", ["sh"]),
    "JavaScript": ("node", "sample.mjs", ["node"]),
    "TypeScript": ("node", "sample.mts", ["node"]),
    "Python": ("sh", "sample.py", [sys.executable]),
    "Go": ("go", "sample.go", ["go", "run"]),
}


def spec(paths, **more):
    return json.dumps({"openapi": "3.1.0", "info": {"title": "Shop", "version": "1"}, "paths": paths} | more)


def sending(kind, media):
    return {"requestBody": {"content": {kind: media}}}


@pytest.fixture
def server():
    class Recorder(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            listener.seen.append((self.command, urlsplit(self.path), self.headers, body))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

        do_POST = do_PUT = do_PATCH = do_HEAD = do_DELETE = answer

    with HTTPServer(("127.0.0.1", 0), Recorder) as listener:
        listener.seen = []
        threading.Thread(target=listener.serve_forever, args=[0.02]).start()
        yield listener
        listener.shutdown()


@pytest.mark.parametrize("language", RUN)
def test_the_samples_on_the_page_send_what_the_file_says(docs, server, lacking, language):
    needs, file, command = RUN[language]
    shutil.which(needs) or lacking(f"{needs} is not on PATH")
    if (
        language == "TypeScript"
        and not docs.sandbox.run(shutil.which("node"), "-p", "process.features.typescript||''").stdout.strip()
    ):
        lacking("this node does not run TypeScript")
    parameters = [
        {"name": "id", "in": "path", "example": ODD},
        {"name": "q[]", "in": "query", "example": [ODD, "b"]},
        {"name": "X-Note", "in": "header", "example": 'it\'s "$x" \\'},
        {"name": "unsent", "in": "query", "schema": {"type": "string"}},
    ]
    upload = {"properties": {"note": {"example": ODD}, "file": {"type": "string", "format": "binary"}}}
    operations = {
        "post": sending("application/json", {"example": BODY}),
        "put": sending("application/x-www-form-urlencoded", {"example": {"a": ODD}}),
        "patch": sending("multipart/form-data", {"schema": upload}),
        "delete": sending("text/plain", {"example": ODD}),
        "head": {},
    }
    text = spec(
        {"/notes/{id}": {"parameters": parameters} | operations},
        servers=[{"url": "http://127.0.0.1:{port}/v1/", "variables": {"port": {"default": server.server_port}}}],
        security=[{"token": []}],
        components={"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    )
    docs.made({"shop.json": text, "upload.bin": "file contents"})
    for method in operations:
        blocks = re.findall(r"(?s)<pre>.*?</pre>", docs.html(f"api-shop/default/{method}-notes-id"))
        docs.write({file: render.plain(blocks[list(RUN).index(language)])})
        docs.run(*command, file, env={"PATH": os.environ["PATH"]})
    assert [method.lower() for method, *_ in server.seen] == list(operations)
    for _, url, headers, _ in server.seen:
        assert [unquote(part) for part in url.path.split("/")] == ["", "v1", "notes", ODD]
        assert parse_qsl(url.query) == [("q[]", ODD), ("q[]", "b")]
        assert (headers["X-Note"], headers["Authorization"]) == (parameters[2]["example"], "Bearer YOUR_TOKEN")
    post, put, patch, delete, _ = [body for *_, body in server.seen]
    assert (json.loads(post), parse_qsl(put.decode()), delete.decode()) == (BODY, [("a", ODD)], ODD)
    form = message_from_bytes(
        f"Content-Type: {server.seen[2][2]['Content-Type']}\n\n".encode() + patch, policy=policy.HTTP
    )
    parts = [(part.get_filename(), part.get_payload(decode=True).decode()) for part in form.iter_parts()]
    assert parts == [(None, ODD), ("upload.bin", "file contents")]


YAML = """\ufeffopenapi: 3.0.3
info: {title: Trees, version: 1.0, description: "Hi <script>alert(1)</script><b onclick=x>there</b>"}
paths:
  /trees:
    post:
      operationId: plant
      tags: [Big trees]
      parameters: [{$ref: "parts/common.yaml#/Country"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Tree"}}}}
      responses:
        201: {description: <i>Planted, content: {application/json: {schema: {$ref: "#/components/schemas/Loop"}}}}
        400: {$ref: "../outside.yaml#/Secret"}
    get: {operationId: Plant, tags: [Big trees]}
components:
  schemas:
    Loop: {$ref: "#/components/schemas/Loop"}
    Tree:
      allOf: [{$ref: "#/components/schemas/Tree"}, {properties: {since: {type: string, example: 2020-01-01}}}]
      required: [parent]
      properties:
        parent: {$ref: "#/components/schemas/Tree"}
        shape: {oneOf: [{type: string}, {$ref: "parts/common.yaml#/Leaf"}]}
"""
COMMON = """
Country: {name: country, in: query, required: true, schema: {type: string, enum: [NO, SE]}}
Leaf: {properties: {leaves: {type: array, items: {$ref: "#/Leaf"}}}}
"""


def test_references_recurse_and_cross_files_but_stay_in_the_folder(docs):
    docs.made({"trees.yaml": YAML, "parts/common.yaml": COMMON, "../outside.yaml": "Secret: {description: hidden}"})
    names = [
        "index",
        "Big-trees/index",
        "Big-trees/plant",
        "Big-trees/Plant-2",
        "schemas/index",
        "schemas/Tree",
        "schemas/Leaf",
    ]
    assert docs.published == {"index.md", *(f"api-trees/{name}.md" for name in names)}
    html = docs.html("api-trees/Big-trees/plant")
    assert '<a href="../schemas/Tree.md">Tree</a>' in html and "&lt;i&gt;Planted" in html and "hidden" not in html
    assert "country=NO" in render.plain(html) and '"since": "2020-01-01"' in render.plain(html)
    assert "Hi <b>there</b>" in docs.html("api-trees/index")
    assert docs.site.warnings == ["trees.yaml: `$ref` ../outside.yaml#/Secret leads to nothing in the folder."]


def test_schemas_that_all_refer_to_each_other_make_small_pages(docs):
    fields = {f"f{n}": {"$ref": f"#/components/schemas/S{n}"} for n in range(30)}
    schemas = {f"S{n}": {"properties": fields, "required": list(fields)} for n in range(30)}
    paths = {"/": {"post": sending("application/json", {"schema": fields["f0"]})}}
    docs.made({"a.json": spec(paths, components={"schemas": schemas})})
    assert max(len(text) for text in docs.site.whole().values()) < 100_000


def test_webhooks_and_other_data_files(docs):
    hook = {"paid": {"post": sending("application/json", {"schema": {"type": ["string", "null"]}})}}
    old = '{"swagger": "2.0", "info": {}}'
    docs.made(
        {"a.json": spec({}, webhooks=hook), "old.json": old, "package.json": '{"scripts": {"openapi": "x"}} junk'}
    )
    html = docs.html("api-a/webhooks/post-paid")
    assert "string or null" in html and "curl" not in html
    assert docs.site.warnings == ["old.json: left out, as it is version 2.0 and only OpenAPI 3 is read."]


def test_a_mistake_names_its_place(docs):
    with pytest.raises(BadInput, match=r"a\.json: `paths\./x\.get\.tags`: Expected `array`"):
        docs.made({"a.json": spec({"/x": {"get": {"tags": "one"}}})})
