"""Usage: proxy.py LOGIN. An authenticating proxy on loopback that answers from /srv, and forwards nothing."""

import base64
import functools
import http.server
import sys
from urllib.parse import urlsplit


class Proxy(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Proxy-Authorization"] == f"Basic {base64.b64encode(sys.argv[1].encode()).decode()}":
            self.path = urlsplit(self.path).path
            super().do_GET()
        else:
            self.send_error(407)


http.server.ThreadingHTTPServer(("127.0.0.1", 8888), functools.partial(Proxy, directory="/srv")).serve_forever()
