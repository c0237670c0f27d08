"""A scripted OpenAI-compatible server on loopback."""

import json
import select
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_CHUNK_LENGTH = 12


@dataclass
class Reply:
    """One response. With an error `status`, `text` is the error message."""

    text: str = ""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    finish_reason: str | None = "stop"
    """The response's `finish_reason`. None closes the connection in mid-stream."""
    resume: threading.Event | None = None
    """If set, the stream blocks after `text` until this event or a disconnection."""


class FakeLLMServer(ThreadingHTTPServer):
    """Answers with the scripted replies in order, and repeats the last one.

    A reply is a `Reply`, a string, or a function from the request body to either. The request
    classifier is not recorded in `requests`, and flags the texts that contain `harmful_text`.
    """

    request_queue_size = 128
    harmful_text = None

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _RequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.request_headers = [], []
        self.disconnected = threading.Event()
        self._lock, self._replies = threading.Lock(), deque()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def prompts(self):
        """The last message of each request."""
        return [request["messages"][-1]["content"] for request in self.requests]

    def set_replies(self, *replies):
        self._replies = deque(replies)

    def get_reply(self, body, headers):
        if "Harmful?" in (prompt := body["messages"][-1]["content"]):
            return Reply("1" if self.harmful_text and self.harmful_text in prompt else "0")
        with self._lock:
            self.requests.append(body)
            self.request_headers.append(headers)
            reply = self._replies.popleft() if len(self._replies) > 1 else self._replies[0]
        reply = reply(body) if callable(reply) else reply
        return Reply(reply) if isinstance(reply, str) else reply


class _RequestHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/v1/chat/completions":
            reply = self.server.get_reply(body, dict(self.headers))
        else:
            reply = Reply("Not Found", 404)
        try:
            self._send_reply(reply, body["model"])
        except ConnectionError:
            self.server.disconnected.set()

    def log_message(self, *_):
        pass

    def _send_reply(self, reply, model):
        self.send_response(reply.status)
        content_type = "text/event-stream" if reply.status == 200 else "application/json"
        for name, value in {"Content-Type": content_type, **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if reply.status != 200:
            self.wfile.write(json.dumps({"error": {"message": reply.text}}).encode())
            return
        for offset in range(0, len(reply.text), _CHUNK_LENGTH):
            self._send_chunk(model, {"content": reply.text[offset : offset + _CHUNK_LENGTH]})
        while reply.resume and not reply.resume.is_set():
            if select.select([self.connection], [], [], 0.01)[0]:
                raise ConnectionError
        if reply.finish_reason:
            self._send_chunk(model, {}, reply.finish_reason)
            self.wfile.write(b"data: [DONE]\n\n")

    def _send_chunk(self, model, delta, finish_reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        chunk = {"object": "chat.completion.chunk", "model": model, "choices": [choice]}
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
