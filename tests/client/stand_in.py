"""A loopback server that answers as told, for what the real one cannot be made to do."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def accept(events):
    return 200, {"accepted": len(events), "duplicates": 0, "rejected": []}, {}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        events = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["events"]
        status, body, headers = self.server.answer(events)
        self.server.requests.append({"port": self.client_address[1], "status": status, "events": events})
        if status == 200:
            self.server.stored += [(self.headers["Authorization"].split()[-1], event) for event in events]
        encoded = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": str(len(encoded)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(encoded)

    def log_message(self, *arguments):
        pass


@contextmanager
def stand_in(answer=accept, port=0, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", port), _Handler) as server:
        server.answer, server.requests, server.stored = answer, [], []
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
