"""The resident server has no proxy, certificates or keys of its own: each call must go its client's way."""

import contextlib
import select
import shutil
import socket
import socketserver
import ssl
import threading
from urllib.parse import urlsplit

import psutil
import pytest

from jolli_server import space_key
from support.chat import code
from support.sandbox import eventually
from transports.test_resident import Peer, server

HOST = "127.0.0.2"
"""On loopback, but not one of the addresses that skip a proxy."""


class Tunnel(socketserver.BaseRequestHandler):
    """A proxy as companies have them: it answers for the site itself, with a certificate of its own."""

    def handle(self):
        with contextlib.suppress(OSError):
            if not self.request.recv(4096).startswith(b"CONNECT"):
                return
            self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            with self.server.tls.wrap_socket(self.request, server_side=True) as client:
                data = client.recv(2**16)
                self.server.seen.append(data.partition(b" HTTP")[0].decode())
                if b"/v1/messages" not in data:
                    client.sendall(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\n[]")
                    return
                with socket.create_connection(self.server.model) as model:
                    other, source = {client: model, model: client}, client
                    while data:
                        other[source].sendall(data)
                        source = select.select(other, [], [])[0][0]
                        data = source.recv(2**16)


@pytest.fixture
def proxy(sandbox, model):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    key, certificate = sandbox.folder / "key.pem", sandbox.folder / "ca.pem"
    names = "-subj", "/CN=proxy", "-addext", f"subjectAltName=IP:{HOST}"
    new = "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"
    sandbox.run("openssl", *new, *names, "-keyout", key, "-out", certificate)
    try:
        listener = socketserver.ThreadingTCPServer((HOST, 0), Tunnel)
    except OSError:
        pytest.skip(f"{HOST} is not an address here")
    listener.daemon_threads, listener.seen = True, []
    listener.model, listener.tls = ("127.0.0.1", urlsplit(model.url).port), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    listener.tls.load_cert_chain(certificate, key)
    listener.site = f"https://{HOST}:{listener.server_address[1]}"
    listener.route = {"HTTPS_PROXY": listener.site.replace("https", "http"), "SSL_CERT_FILE": str(certificate)}
    listener.route["GIT_SSL_CAINFO"] = str(certificate)
    threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
    with listener:
        yield listener
        listener.shutdown()


def test_model_space_and_git_calls_take_their_clients_route(sandbox, model, proxy):
    sandbox.env["JOLLI_NO_DAEMON"] = ""
    del sandbox.env["ANTHROPIC_API_KEY"], sandbox.env["ANTHROPIC_BASE_URL"]
    sandbox.configure(jolliApiKey=space_key.new(space_key.Issuer("team", proxy.site)))
    repo = sandbox.repo().enable()
    repo.git("remote", "add", "origin", f"{proxy.site}/shop.git")
    repo.git("config", "protocol.https.allow", "always")
    pid = server(repo)["pid"]

    for name in ("first", "second"):
        # A worker that is only starting could find the commit before its hook has said whose it is.
        eventually(lambda: psutil.Process(pid).num_threads() == 1)
        keys = {"ANTHROPIC_API_KEY": f"sk-ant-{name}", "ANTHROPIC_CUSTOM_HEADERS": f"x-team: {name}"}
        env = proxy.route | keys | {"ANTHROPIC_BASE_URL": f"{proxy.site}/{name}"}
        repo.commit(f"Add {name}", {f"{name}.py": code(name)}, env=env)
        repo.jolli("queue-status", "--wait", env=env)
        assert f"POST /{name}/v1/messages" in proxy.seen
        assert (model.headers[-1]["authorization"], model.headers[-1]["x-team"]) == (f"Bearer sk-ant-{name}", name)

    proxy.seen.clear()
    routed = Peer(repo, "lsp", **proxy.route)
    assert "result" in routed.ask("jolli/spaces")
    routed.ask("jolli/sync")
    assert proxy.seen[:2] == ["GET /api/jolli-memory/spaces", "GET /shop.git/info/refs?service=git-upload-pack"]

    proxy.seen.clear()
    distrustful = Peer(repo, "lsp", HTTPS_PROXY=proxy.route["HTTPS_PROXY"])
    for method in ("jolli/spaces", "jolli/sync"):
        assert "certificate" in distrustful.ask(method)["error"]["message"].lower()
    assert "error" in Peer(repo, "lsp", **proxy.route, NO_PROXY=HOST).ask("jolli/spaces")
    assert not any(proxy.seen) and server(repo) == {"pid": pid, "editors": 3, "agents": 0}
    assert not psutil.Process(pid).environ().keys() & env.keys()
