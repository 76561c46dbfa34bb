"""A stand-in for GitHub's GraphQL API on loopback. The real `gh` reaches it as its proxy for `github.localhost`."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HOST = "github.localhost"
TOKEN = "made-up-token"


class FakeGitHub:
    def __init__(self):
        self.pulls = []
        self.mutations = []

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.github = self
        proxy = f"http://127.0.0.1:{self._server.server_port}"
        self.env = {"GH_HOST": HOST, "GH_TOKEN": TOKEN, "HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "DO_NOT_TRACK": "1"}
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def open(self, head, title, body, base="main", **fields):
        owner, _, branch = head.rpartition(":")
        number = len(self.pulls) + 1
        pull = {"id": f"PR_{number}", "number": number, "url": f"http://{HOST}/acme/shop/pull/{number}"}
        pull |= {"state": "OPEN", "title": title, "body": body, "baseRefName": base, "headRefName": branch}
        pull |= {"isCrossRepository": bool(owner), "headRepositoryOwner": {"login": owner or "acme"}}
        self.pulls.append(pull | fields)
        return self.pulls[-1]

    def answer(self, query, variables):
        name = re.search(r"(?:query|mutation) (\w+)", query)[1]
        if query.lstrip().startswith("mutation"):
            self.mutations.append(given := variables["input"])
            if len(given["body"]) > 65_536:
                return {"errors": [{"message": "Body is too long (maximum is 65536 characters)"}]}
        if name == "PullRequestCreate":
            pull = self.open(given["headRefName"], given["title"], given["body"], given["baseRefName"])
            return {"data": {"createPullRequest": {"pullRequest": pull}}}
        if name == "PullRequestUpdate":
            pull = next(pull for pull in self.pulls if pull["id"] == given["pullRequestId"])
            pull |= {key: given[key] for key in ("title", "body") if key in given}
            return {"data": {"updatePullRequest": {"__typename": "UpdatePullRequestPayload"}}}
        asked = variables.get("name", "shop")
        repository = {"id": "R_1", "name": asked, "nameWithOwner": f"acme/{asked}", "owner": {"login": "acme"}}
        repository |= {"defaultBranchRef": {"name": "main"}, "viewerPermission": "WRITE"}
        if name == "PullRequestByNumber":
            repository["pullRequest"] = self.pulls[variables["pr_number"] - 1]
        elif name in ("PullRequestList", "PullRequestForBranch"):
            head = variables.get("headBranch") or variables["headRefName"]
            nodes = [pull for pull in self.pulls if pull["headRefName"] == head and pull["state"] == "OPEN"]
            nodes = [pull for pull in nodes if variables.get("baseBranch") in (None, pull["baseRefName"])]
            repository["pullRequests"] = {"nodes": nodes, "totalCount": len(nodes)}
        elif name != "RepositoryInfo":
            return {"data": {}}
        return {"data": {"repository": repository}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, reply = 401, {"message": "Bad credentials"}
        if self.headers["Authorization"] == f"token {TOKEN}":
            status, reply = 200, self.server.github.answer(request["query"], request.get("variables") or {})
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass
