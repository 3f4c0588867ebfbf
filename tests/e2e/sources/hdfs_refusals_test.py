"""What the `hdfs` source refuses, and how it fails where there is no cluster."""

import json
from http.server import BaseHTTPRequestHandler

from hdfs_cluster import write_conf
from loading import failure, refusal
from loopback import LoopbackServer
from relay import free_port


def test_a_refused_connection_says_which_setting_to_change(new_server, tmp_path):
    usual, known = free_port(), free_port()
    conf = {"dfs.nameservices": "prod", "dfs.namenode.http-address.prod": f"127.0.0.1:{known}"}
    new_server.start("--hdfs-web-port", str(usual), "--hadoop-conf-dir", write_conf(tmp_path, conf))
    message = failure(new_server, {"type": "hdfs", "paths": "hdfs://localhost:8020/rows"})
    assert f"http://localhost:{usual} cannot be reached" in message
    assert "--hdfs-web-port" in message
    message = failure(new_server, {"type": "hdfs", "paths": "hdfs://prod/rows"})
    assert f"http://127.0.0.1:{known} cannot be reached" in message
    assert "dfs.namenode.http-address.prod" in message
    assert "fs.defaultFS is not set" in failure(new_server, {"type": "hdfs", "paths": "/rows"})


def test_bad_paths_are_refused_before_anything_is_read(new_server):
    new_server.start("--input-hosts", "localhost")
    for paths, why in [
        (None, "paths is missing"),
        ([], "give a path"),
        ([7], "as text"),
        ("/a,,/b", "not a path"),
        ("file:///rows", "its scheme is file"),
        ("hdfs://127.0.0.1:1/rows", "--input-hosts"),
        ("hdfs://localhost:99999/rows", "a host and port"),
        ("hdfs://ada:hunter2@localhost/rows", "--hadoop-user"),
        ("/rows/{a,b", "/rows/{a,b"),
        ("/{a/,b/}" * 20, "more than 10000 paths"),
    ]:
        message = refusal(new_server, {"type": "hdfs", "paths": paths})
        assert why in message
        assert "hunter2" not in message


class Talkative(BaseHTTPRequestHandler):
    """A gateway that cannot list in batches, and a data node whose refusal repeats the request."""

    def do_GET(self):
        status, location = 200, None
        if "delegation=" in self.path:
            status, body = 403, {"RemoteException": {"exception": "SecurityException", "message": self.path}}
        elif "op=OPEN" in self.path:
            status, body, location = 307, {}, self.path + "&delegation=SecretToken"
        elif "op=LISTSTATUS_BATCH" in self.path:
            status, body = 400, {"RemoteException": {"exception": "IllegalArgumentException"}}
        elif "op=LISTSTATUS" in self.path:
            body = {"FileStatuses": {"FileStatus": [{"pathSuffix": "a.json", "type": "FILE", "length": 9}]}}
        else:
            body = {"FileStatus": {"type": "FILE" if "a.json" in self.path else "DIRECTORY", "length": 9}}
        self.send_response(status)
        if location:
            self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


def test_a_delegation_token_is_masked_where_a_data_node_repeats_it(server):
    with LoopbackServer(Talkative) as gateway:
        source = {"type": "hdfs", "paths": f"webhdfs://{gateway.host}/rows"}
        message = failure(server, source, secrets=["SecretToken"])
    assert "SecurityException: /webhdfs/v1/rows/a.json?op=OPEN" in message
    assert "delegation=" in message
