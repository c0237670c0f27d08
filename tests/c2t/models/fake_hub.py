"""A fake Hugging Face Hub on loopback, which also acts as a SOCKS5 proxy to itself."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "0" * 40


class _HubRequestHandler(BaseHTTPRequestHandler):
    def handle(self):
        if self.rfile.peek(1)[:1] == b"\5":
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\5\0")
            self.rfile.read(10)  # Discard the CONNECT request: the target is always this server.
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            self.server.was_proxied = True
        super().handle()

    def do_GET(self):
        hub, path = self.server, self.path.split("?")[0]
        hub.requested_paths.append(path)
        hub.token = self.headers["Authorization"]
        if hub.hanging_path and hub.hanging_path in path:
            hub.shutdown_event.wait()
            return
        if "/resolve/" in path:
            body = hub.files[path.split("/", 5)[5]]
        elif "/tree/" in path:
            sizes = {name: len(content) for name, content in hub.files.items()} | hub.size_overrides
            listing = [{"type": "file", "path": f, "size": n, "oid": f} for f, n in sizes.items()]
            body = json.dumps(listing).encode()
        else:
            body = json.dumps({"id": "our/model", "sha": COMMIT}).encode()
        self.send_response(403 if "closed" in path else 200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha1(path.encode()).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class FakeHub(ThreadingHTTPServer):
    """Serves `files` for every model name. A path that contains "closed" gets HTTP 403."""

    def __init__(self, files):
        super().__init__(("127.0.0.1", 0), _HubRequestHandler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.files, self.size_overrides = dict(files), {}
        self.requested_paths, self.token, self.was_proxied = [], None, False
        self.hanging_path, self.shutdown_event = None, threading.Event()


@contextmanager
def serve_fake_hub(files):
    with FakeHub(files) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        yield hub
        hub.shutdown_event.set()
        hub.shutdown()
