"""An HTTP server on loopback that stands in for a chat service or a ticket system."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.collect.sshd import free_port

SECRET = "s3cretT0kenInThePath"
KEY = b"a signing key of thirty-two bytes"
LINKS = '[report]\ndashboard_url = "https://health.example.org"\n[schedule]\nbackups_kept = 0\n'
DOCTOR = ("doctor", "--skip", "hosts", "--skip", "pdf", "--skip", "templates")
HOSTILE = "@channel <!here> <at>Ann</at> [a](http://evil.example) *b* _c_ `d` www.evil.example"


class Receiver:
    """`answer` gives the status for a body. While `awake` is clear, it hangs and keeps nothing."""

    def __init__(self, folder):
        self.port, self.folder, self.server = free_port(), folder, None
        self.taken, self.tried, self.answer = [], [], lambda body: 200
        self.awake = threading.Event()
        self.awake.set()

    def start(self, tls=None):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                raw = self.rfile.read(int(self.headers["Content-Length"]))
                receiver.tried.append((self.headers, raw))
                if not receiver.awake.is_set():
                    receiver.awake.wait()
                    return
                if (status := receiver.answer(body := json.loads(raw))) == 200:
                    receiver.taken.append(body)
                self.reply(status)

            def do_GET(self):
                self.reply(200)

            def reply(self, status):
                self.send_response(status)
                self.send_header("Location", self.path)
                self.end_headers()
                self.wfile.write(self.path.encode())

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.awake.set()
        if self.server:
            self.server.shutdown()
            self.server.server_close()
        self.server = None

    def chat(self, scheme="json", query="", **settings):
        return _table("chat", url=f"{scheme}://127.0.0.1:{self.port}/{SECRET}{query}", **settings)

    def webhook(self, scheme="http", **settings):
        (file := self.folder / "key").write_bytes(b"whsec_" + base64.b64encode(KEY) + b"\n")
        url = f"{scheme}://127.0.0.1:{self.port}/{SECRET}"
        return _table("webhook", **{"url": url, "secret_file": str(file)} | settings)

    def drain(self):
        taken, self.taken = self.taken, []
        return taken


def _table(kind, **settings):
    return f"[[{kind}]]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in settings.items())


@pytest.fixture
def receivers(tmp_path, monkeypatch):
    """Call it for each new receiver."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    made = []

    def new():
        made.append(Receiver(tmp_path))
        made[-1].start()
        return made[-1]

    yield new
    for receiver in made:
        receiver.stop()
