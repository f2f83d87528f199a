"""A hub on loopback that serves the files it is given, laid out as the real one does."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class StandInHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.corrupt = set()
        self.gets = []
        # Cleared, it holds each file back halfway.
        self.flowing = threading.Event()
        self.flowing.set()

    def offer(self, model, name, content):
        self.files[f"/{model.repo}/resolve/{model.revision}/{name}"] = content

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        content = self.server.files.get(unquote(self.path))
        if content is None:
            return self._start(404, {})
        digest = hashlib.sha256(content).hexdigest()
        linked = {"X-Linked-Size": len(content), "X-Linked-Etag": f'"{digest}"'}
        self._start(302, {"Location": f"/storage{self.path}", **linked})

    def do_GET(self):
        if not self.path.startswith("/storage"):
            return self.do_HEAD()
        name = self.path.rsplit("/", 1)[1]
        content = self.server.files[unquote(self.path).removeprefix("/storage")]
        start = int(self.headers.get("Range", "bytes=0-")[len("bytes=") : -1])
        self.server.gets.append((name, start))
        body = (content[::-1] if name in self.server.corrupt else content)[start:]
        self._start(206 if start else 200, {"Content-Length": len(body)})
        self.wfile.write(body[: len(body) // 2])
        self.server.flowing.wait()
        self.wfile.write(body[len(body) // 2 :])

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in {"Content-Length": 0, **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass
