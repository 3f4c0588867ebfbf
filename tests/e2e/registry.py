"""A real Apicurio schema registry on loopback, and a gate before it that asks for credentials."""

import base64
import os
import re
import ssl
from http.server import BaseHTTPRequestHandler

import requests

from broker import JAVA_BIN, JAVA_FLAGS, PASSWORD, USER, free_addresses
from loopback import LoopbackServer
from processes import BUILD, PATIENCE_SECONDS, Process

API_PATH = "/apis/ccompat/v6"


class Registry(Process):
    def __init__(self, folder):
        super().__init__(folder / "registry.log")
        (address,) = free_addresses(1)
        self.host, self.port = address.split(":")
        self.origin = f"http://{address}"
        self.folder = folder

    def start(self):
        (jar,) = BUILD.glob("registry/*-runner.jar")
        address = [f"-Dquarkus.http.host={self.host}", f"-Dquarkus.http.port={self.port}"]
        command = [JAVA_BIN / "java", *JAVA_FLAGS, *address, "-jar", jar]
        environment = os.environ | {"ENABLE_SENTRY": "false"}
        self.launch(command, re.compile("Listening on"), cwd=self.folder, env=environment)


class GateHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        if not self.server.is_open:
            return
        status, body = 401, b""
        if (
            self.headers["Authorization"]
            == "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        ):
            with requests.Session() as http:
                http.trust_env = False
                answer = http.get(self.server.origin + self.path, timeout=PATIENCE_SECONDS)
            status, body = answer.status_code, answer.content
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Gate(LoopbackServer):
    """It speaks mutual TLS with the broker's certificates. While it is not open, it hangs up.

    The registry keeps its schemas in memory, so an outage cannot be made by ending it.
    """

    def __init__(self, registry, certificates):
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificates / "client.pem")
        tls.load_cert_chain(certificates / "broker.pem", certificates / "broker.key")
        tls.verify_mode = ssl.CERT_REQUIRED
        super().__init__(GateHandler, tls)
        self.origin = registry.origin
        self.url += API_PATH
        self.is_open = True
