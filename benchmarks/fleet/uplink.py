"""Runs on the host's loopback: a stand-in for a 20 MB/s uplink, which serves a bundle and forwards nothing."""

import http.server
import json
import threading
import time
from pathlib import Path
from urllib.parse import unquote

RATE, BLOCK = 20e6, 1 << 18
BUNDLE = Path("/srv/bundle")
PAGES = {url: page for url, page in json.loads((BUNDLE / "bundle.json").read_text())["pages"].items() if page}
# apt puts an epoch in a file's name, and not in its address.
FILES = {unquote(path.name): path for path in BUNDLE.glob("files/*/*")}
FILES |= {name.split("_")[0] + "_" + name.split(":")[1]: path for name, path in FILES.items() if ":" in name}
turn, free_at = threading.Lock(), 0.0


class Uplink(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        global free_at
        name = PAGES[self.path]["sha256"] if self.path in PAGES else self.path.rpartition("/")[2]
        path = FILES.get(unquote(name), BUNDLE / "files" / name / "page")
        size = path.stat().st_size if path.is_file() else 0
        self.send_response(200 if size else 404)
        self.send_header("Content-Length", str(size))
        self.end_headers()
        print(size, flush=True)
        for offset in range(0, size, BLOCK):
            with turn:
                free_at = due = max(free_at, time.monotonic() - 0.05) + min(BLOCK, size - offset) / RATE
            time.sleep(max(0, due - time.monotonic()))
            with path.open("rb") as file:
                self.connection.sendfile(file, offset, BLOCK)


http.server.ThreadingHTTPServer(("127.0.0.1", 8888), Uplink).serve_forever()
