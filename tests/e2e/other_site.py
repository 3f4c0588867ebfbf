"""A web server on another port of loopback."""

from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from loopback import LoopbackServer


@contextmanager
def other_site(page="", redirect=None):
    """Gives its URL, and a list of the headers of each request."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.headers)
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(307 if redirect else 200)
            self.send_header(*(("Location", redirect) if redirect else ("Content-Type", "text/html")))
            self.end_headers()
            self.wfile.write(page.encode())

        do_POST = do_GET

    with LoopbackServer(Handler) as site:
        yield site.url, asked
