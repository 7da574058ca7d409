"""An append-only store on loopback that speaks the shipping protocol, and fails to order."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        store, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        store.posts.append((self.headers, body))
        store.answering.wait()
        status = 413 if len(body) > store.max_bytes else store.status
        if status == 204:
            for line in body.splitlines(keepends=True):
                record = json.loads(line)
                store.lines.setdefault((record["seq"], record["hash"]), line)
        self.send_response(status, self.headers.get("Authorization"))  # careless, as some are
        self.send_header("Location", store.location)
        self.end_headers()

    def log_message(self, *_):
        pass


class Store(ThreadingHTTPServer):
    def __init__(self, port=0, tls=None, answering=True):
        super().__init__(("127.0.0.1", port), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = self.location = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}/cell"
        self.posts, self.lines = [], {}
        self.status, self.max_bytes = 204, 1 << 20
        self.answering = threading.Event()
        if answering:
            self.answering.set()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.answering.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A gateway that gave up waiting has hung up."""

    @property
    def content(self):
        return b"".join(self.lines.copy().values())


def content(*folders):
    return b"".join(path.read_bytes() for each in folders for path in sorted(each.glob("*.jsonl")))
