"""A hub on loopback that serves the files it is given, laid out as the real one does."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

# Smaller files are kept in git itself, and tagged with their id there.
LARGE_BYTES = 1000


class StandInHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.prefix = "/mirror"
        self.url = f"http://127.0.0.1:{self.server_port}{self.prefix}"
        self.files = {}
        self.corrupt = set()
        self.requests = []
        self.gets = []
        # Cleared, it holds each file back halfway.
        self.flowing = threading.Event()
        self.flowing.set()
        # Each is spent on one request: a status with its headers; how many bytes to send.
        self.refusals = {"HEAD": [], "GET": []}
        self.cuts = []
        self.honours_ranges = True

    def offer(self, model, name, content):
        self.files[unquote(f"{self.prefix}/{model.address(name)}")] = content

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._answer()

    def do_GET(self):
        self._answer()

    def _answer(self):
        hub, path = self.server, unquote(self.path)
        hub.requests.append(path)
        content = hub.files.get(path.removeprefix("/storage"))
        if refusals := hub.refusals[self.command]:
            self._start(*refusals.pop(0))
        elif content is None:
            self._start(404, {})
        elif len(content) >= LARGE_BYTES and not path.startswith("/storage"):
            digest = hashlib.sha256(content).hexdigest()
            linked = {"X-Linked-Size": len(content), "X-Linked-Etag": f'"{digest}"'}
            self._start(302, {"Location": f"/storage{self.path}", **linked})
        elif self.command == "HEAD":
            digest = hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()
            tags = {"ETag": f'"{digest}"', "X-Repo-Commit": "0" * 40}
            self._start(200, {"Content-Length": len(content), **tags})
        else:
            self._send(path.rsplit("/", 1)[1], content)

    def _send(self, name, content):
        hub = self.server
        start = hub.honours_ranges * int(self.headers.get("Range", "bytes=0-")[len("bytes=") : -1])
        hub.gets.append((name, start))
        body = (content[::-1] if name in hub.corrupt else content)[start:]
        self._start(206 if start else 200, {"Content-Length": len(body)})
        if hub.cuts:
            body = body[: hub.cuts.pop(0)]
        self.wfile.write(body[: len(body) // 2])
        hub.flowing.wait()
        self.wfile.write(body[len(body) // 2 :])

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in {"Content-Length": 0, **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass
