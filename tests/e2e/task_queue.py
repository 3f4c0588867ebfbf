"""Batch tasks over rows as a `Stream` has them, and a file on loopback that can hold a task up."""

import json
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import quote

from loopback import LoopbackServer
from processes import PATIENCE_SECONDS, eventually

INDEXER = "/druid/indexer/v1"


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def inline(rows):
    return {"type": "inline", "data": lines(rows)}


def index_spec(table, source, intervals=None, dimensions=(), io=None, **fields):
    schema = {
        "dataSource": table,
        "timestampSpec": {"column": "ts", "format": "millis"},
        "dimensionsSpec": {"dimensions": [{"type": "long", "name": "id"}, *dimensions]},
        "granularitySpec": {"segmentGranularity": "hour", "rollup": False, "intervals": intervals},
    }
    io_config = {"type": "index_parallel", "inputSource": source, "inputFormat": {"type": "json"}}
    spec = {
        "dataSchema": schema,
        "ioConfig": io_config | (io or {}),
        "tuningConfig": {"type": "index_parallel"},
    }
    return {"type": "index_parallel", "spec": spec, **fields}


class Task:
    def __init__(self, server, spec):
        self.server = server
        self.id = server.post(f"{INDEXER}/task", spec)["task"]
        self.path = f"{INDEXER}/task/{quote(self.id)}"

    def status(self):
        return self.server.get(f"{self.path}/status")["status"]

    def runner(self):
        return self.status()["runnerStatusCode"]

    def report(self):
        return self.server.get(f"{self.path}/reports")["ingestionStatsAndErrors"]["payload"]

    def log(self, offset=0):
        return self.server.request("GET", f"{self.path}/log?offset={offset}").text

    def ending(self):
        """Waits for its end, and returns its status and its message."""
        eventually(lambda: self.runner() == "NONE")
        status = self.status()
        return status["status"], status["errorMsg"]

    def succeed(self):
        assert self.ending() == ("SUCCESS", None)
        return self


class HeldFile:
    """Serves rows over HTTP, but for the last byte, which waits for `release`."""

    def __init__(self, rows):
        body = lines(rows).encode()
        self.asked, self.released = asked, released = threading.Event(), threading.Event()

        class Handler(BaseHTTPRequestHandler):
            def do_HEAD(self):
                self.send_response(200)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()

            def do_GET(self):
                self.do_HEAD()
                asked.set()
                try:
                    self.wfile.write(body[:-1])
                    released.wait(PATIENCE_SECONDS)
                    self.wfile.write(body[-1:])
                except ConnectionError:
                    pass

            def log_message(self, *_):
                pass

        self.http = LoopbackServer(Handler)
        self.source = {"type": "http", "uris": [f"{self.http.url}/rows.json"]}

    def await_reader(self):
        assert self.asked.wait(PATIENCE_SECONDS)

    def release(self):
        self.released.set()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.release()
        self.http.close()
