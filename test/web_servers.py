"""A web server on the loopback interface, whose replies each test chooses."""

import contextlib
import http.server
import os
import threading

import pytest


class Server(http.server.ThreadingHTTPServer):
    """`files` gives a path its bytes, or a function that replies. `otherwise` is the status for any other path."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.otherwise, self.asked = {}, 404, []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def handle_error(self, request, address):
        pass  # A client that gives up is part of some tests.


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.last_headers = self.headers
        found = self.server.files.get(self.path, self.server.otherwise)
        if callable(found):
            found(self)
        else:
            self.reply(*((found, b"no") if isinstance(found, int) else (200, found)))

    def reply(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def running_server():
    with Server() as started:
        threading.Thread(target=started.serve_forever, args=[0.01]).start()
        try:
            yield started
        finally:
            started.shutdown()


@pytest.fixture
def server():
    with running_server() as started:
        yield started


def serve_store(server, store):
    for folder, _, names in os.walk(store):
        for path in (os.path.join(folder, name) for name in names):
            server.files["/" + os.path.relpath(path, store)] = open(path, "rb").read()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """Keeps the user's caches and proxies out of a test. Returns where downloads will go."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("DEBUGINFOD_CACHE_PATH", raising=False)
    return tmp_path / "cache/xinspect/symbols"
