"""A web server before an emulator, for what that lacks: checks of tokens, their issuers, TLS, and silence."""

import contextlib
import http.client
import json
import ssl
import subprocess
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from loopback import LoopbackServer
from processes import BUILD, PATIENCE_SECONDS


def key_and_certificate(folder):
    """The files of a new RSA key, and of its certificate for 127.0.0.1."""
    folder.mkdir()
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    command = [BUILD / "python/bin/openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    command += ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    return key, certificate


class Asked(BaseHTTPRequestHandler):
    """One request. It opens no tunnels, so as a proxy it lets nothing leave."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
        self.server.paths.append(self.path)
        with contextlib.suppress(OSError):
            self.server.rule(self)

    do_HEAD = do_POST = do_GET

    def answer(self, status, body, headers=()):
        self.send_response_only(status)
        for name, value in headers or [("Content-Length", len(body)), ("Content-Type", "application/json")]:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def answer_json(self, status, value):
        self.answer(status, json.dumps(value).encode())

    def pass_on(self, more_query="", without=None):
        url = urlsplit(self.path)
        query = "&".join(part for part in [url.query, more_query] if part)
        headers = {name: value for name, value in self.headers.items() if name.lower() != without}
        target = http.client.HTTPConnection("127.0.0.1", self.server.target, timeout=PATIENCE_SECONDS)
        with contextlib.closing(target):
            target.request(self.command, f"{url.path}?{query}", headers=headers)
            answer = target.getresponse()
            body = answer.read()
        if answer.chunked:
            del answer.headers["Transfer-Encoding"]
            answer.headers["Content-Length"] = str(len(body))
        self.answer(answer.status, body, answer.getheaders())

    def log_message(self, *_):
        pass


class Front(LoopbackServer):
    """`rule` answers each `Asked`, or passes it on to `target`, a port. `paths` lists what was asked."""

    def __init__(self, target, rule=Asked.pass_on, tls=None):
        context = None
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tls[1], tls[0])
        super().__init__(Asked, context)
        self.target, self.rule, self.paths = target, rule, []
