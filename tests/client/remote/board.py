"""A board on loopback that answers as told, for what the real one would never send."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_poll = self.path == "/api/v1/answers" and "accepts" in body
        if self.path == "/api/v1/answers":
            self.server.bodies.append(body)
        reply = self.server.reply(body) if is_poll else {}
        status, reply = reply if isinstance(reply, tuple) else (200, reply)
        usual = {"answers": [], "open": True, "away": False, "accepted": 0, "duplicates": 0, "rejected": []}
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(usual | reply).encode())

    def log_message(self, *arguments):
        pass


class Board(ThreadingHTTPServer):
    def __init__(self, reply):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reply = reply
        self.bodies = []

    @property
    def acks(self):
        return [(ack["id"], ack["result"]) for body in self.bodies for ack in body.get("ack", ())]

    @property
    def withdrawn(self):
        return [body["withdraw"] for body in self.bodies if "withdraw" in body]


@contextmanager
def scripted_board(reply):
    with Board(reply) as board:
        threading.Thread(target=board.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield board
        finally:
            board.shutdown()


def answering(action, **fields):
    """A board that gives this answer to any poll, and then says that the wait is over."""

    def reply(body):
        request = body["request"] or {}
        bound = {"request": request.get("id"), "digest": request.get("digest")}
        return {"answers": [{"id": "a1", "action": action, "by": "ana", "as": "own", **bound, **fields}], "open": False}

    return reply
