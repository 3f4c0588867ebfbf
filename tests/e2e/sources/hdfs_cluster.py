"""Hadoop's MiniDFSCluster on loopback, Hadoop's configuration files, and a gateway that can interfere."""

import base64
import http.client
import os
import re
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler
from xml.sax.saxutils import escape

from kdc import REALM
from loopback import LoopbackServer
from processes import BUILD, PATIENCE_SECONDS, ROOT, Process
from relay import Relay
from server import post_to
from task_queue import lines

BLOCK_BYTES = 1 << 20


def write_conf(folder, properties, name="hdfs-site.xml"):
    folder.mkdir(exist_ok=True)
    entries = "".join(
        f"  <property><name>{key}</name><value>{escape(str(value))}</value></property>\n"
        for key, value in properties.items()
    )
    (folder / name).write_text(f"<configuration>\n{entries}</configuration>\n")
    return folder


class Hadoop(Process):
    """A JVM that holds clusters. With a `kdc`, they ask for Kerberos and speak only HTTPS."""

    def __init__(self, folder, kdc=None):
        super().__init__(folder / "hadoop.log")
        self.folder, self.kdc, self.certificate = folder, kdc, folder / "certificate.pem"
        self.conf = {"dfs.ls.limit": 5, "dfs.blocksize": BLOCK_BYTES, "dfs.namenode.handler.count": 4}

    def __enter__(self):
        hosts = self.folder / "hosts"
        hosts.write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")
        options = ["-Xmx400m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", f"-Djdk.net.hosts.file={hosts}"]
        if self.kdc:
            self.conf |= self.security()
            options.append(f"-Djava.security.krb5.conf={self.kdc.conf}")
        paths = ["-cp", f"{self.folder}:{BUILD}/jars/hdfs/*", ROOT / "tests/e2e/java/hdfs/Clusters.java"]
        command = [BUILD / "java/lib/jvm/bin/java", *options, *paths]
        self.port = self.launch(command, re.compile(r"controlled on port (\d+)\."), cwd=self.folder)[1]
        return self

    def __exit__(self, *problem):
        self.kill()

    def security(self):
        for arguments in (
            "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj /CN=localhost "
            "-addext subjectAltName=DNS:localhost,IP:127.0.0.1",
            "pkcs12 -export -inkey key.pem -in certificate.pem -out keys.p12 -passout pass:secret",
        ):
            command = [BUILD / "servers/bin/openssl", *arguments.split()]
            subprocess.run(command, cwd=self.folder, check=True, capture_output=True)
        store = {"location": self.folder / "keys.p12", "type": "pkcs12", "password": "secret"}
        write_conf(self.folder, {f"ssl.server.keystore.{k}": v for k, v in store.items()}, "ssl-server.xml")
        keytab = os.fspath(self.kdc.keytab("hdfs/localhost", "HTTP/localhost"))
        conf = {
            "hadoop.security.authentication": "kerberos",
            "hadoop.http.authentication.type": "kerberos",
            "dfs.block.access.token.enable": True,
            "dfs.data.transfer.protection": "authentication",
            "dfs.http.policy": "HTTPS_ONLY",
        }
        for part in ("dfs.namenode", "dfs.datanode"):
            conf[f"{part}.kerberos.principal"] = f"hdfs/localhost@{REALM}"
            conf[f"{part}.keytab.file"] = keytab
        conf |= {"dfs.namenode.https-address": "localhost:0", "dfs.datanode.https.address": "localhost:0"}
        for part in ("dfs.web", "hadoop.http"):
            conf[f"{part}.authentication.kerberos.principal"] = f"HTTP/localhost@{REALM}"
            conf[f"{part}.authentication.kerberos.keytab"] = keytab
        return conf


class Cluster:
    """Each of `nodes` has the `rpc` and `web` ports of a name node. A `paired` cluster has a standby."""

    def __init__(self, hadoop, name, paired=False):
        self.hadoop, self.name, self.active = hadoop, name, 0
        conf = hadoop.conf | {"hdfs.minidfs.basedir": str(hadoop.folder / name)}
        ports = self.order("start", conf=conf, paired=paired)
        self.nodes, self.data_port = ports["nodes"], ports["data"]
        self.rpc, self.web = self.nodes[0]["rpc"], self.nodes[0]["web"]
        self.root = f"hdfs://localhost:{self.rpc}"
        if paired:
            self.order("activate")

    def order(self, action, **fields):
        body = {"do": action, "cluster": self.name, "node": self.active} | fields
        answer = post_to(f"127.0.0.1:{self.hadoop.port}", "/", body)
        assert answer.ok, self.hadoop.log()[-5_000:]
        return answer.json()

    def write(self, path, content, close=True):
        """`content` is bytes or rows."""
        content = content if isinstance(content, bytes) else lines(content).encode()
        self.order("write", path=path, bytes=base64.b64encode(content).decode(), close=close)

    def fail_over(self, how):
        """`how` is `stand by` or `stop name node`."""
        self.order(how)
        self.active = 1 - self.active
        self.order("activate")


class Gateway(LoopbackServer):
    """Stands before a name node, and sends its readers to the data node through `relay`.

    `before_open` is called with the number of each request for bytes. `token` is added to each redirect.
    """

    def __init__(self, cluster, before_open=lambda number: None, token=None):
        super().__init__(GatewayHandler)
        self.target, self.before_open, self.token = cluster.web, before_open, token
        self.relay, self.opens, self.counting = Relay(cluster.data_port), 0, threading.Lock()
        self.root = f"webhdfs://{self.host}"

    def close(self):
        super().close()
        self.relay.__exit__()


class GatewayHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        gateway = self.server
        if "op=OPEN" in self.path:
            with gateway.counting:
                gateway.opens += 1
                gateway.before_open(gateway.opens)
        connection = http.client.HTTPConnection("127.0.0.1", gateway.target, timeout=PATIENCE_SECONDS)
        connection.request("GET", self.path)
        answer = connection.getresponse()
        body, location = answer.read(), answer.getheader("Location")
        connection.close()
        self.send_response(answer.status)
        if location:
            location = re.sub("//[^/]+", f"//127.0.0.1:{gateway.relay.port}", location, count=1)
            self.send_header("Location", location + (f"&delegation={gateway.token}" if gateway.token else ""))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
