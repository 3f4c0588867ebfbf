"""How the console reaches its server: its files, a prefix, credentials and the routes that it polls."""

import contextlib
from http.server import BaseHTTPRequestHandler

import pytest
import requests
from playwright.sync_api import expect

from described_table import checked_request
from loopback import LoopbackServer
from server import SUPERVISORS
from stream import Stream, row
from task_queue import Task, index_spec, inline
from users import Users

PREFIX = "/tools/freshet"
OVERVIEW = "/freshet/v1/overview"


@contextlib.contextmanager
def proxy_for(server):
    """Passes on each GET under the prefix, and hangs up while the server is away."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith(f"{PREFIX}/"):
                self.send_error(404)
                return
            with contextlib.suppress(OSError), requests.Session() as http:
                http.trust_env = False
                answer = http.get(server.url + self.path.removeprefix(PREFIX))
                self.send_response(answer.status_code)
                self.send_header("Content-Type", answer.headers["Content-Type"])
                self.end_headers()
                self.wfile.write(answer.content)

        def log_message(self, *_):
            pass

    with LoopbackServer(Handler) as proxy:
        yield f"{proxy.url}{PREFIX}/"


def test_each_file_has_its_type_the_policy_and_a_tag_of_its_own(server):
    types = {
        "/": "text/html; charset=utf-8",
        "/console/console.js": "text/javascript; charset=utf-8",
        "/console/console.css": "text/css; charset=utf-8",
        "/console/icon.svg": "image/svg+xml",
        "/console/licenses.txt": "text/plain; charset=utf-8",
    }
    tag_before = '"none"'
    for path, content_type in types.items():
        answer = server.request("GET", path, headers={"If-None-Match": tag_before})
        assert (answer.status_code, answer.headers["Content-Type"]) == (200, content_type)
        policy = answer.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none';")
        assert "unsafe" not in policy
        tag_before = answer.headers["ETag"]
        again = server.request("GET", path, headers={"If-None-Match": tag_before})
        assert (again.status_code, again.content) == (304, b"")
    assert "==== uplot ====" in answer.text


def test_it_works_under_a_prefix_and_says_while_the_server_is_lost(browser, server):
    Task(server, index_spec("t", inline([row(1)]))).succeed()
    with proxy_for(server) as url:
        page = browser.open(url)
        table = page.get_by_role("link", name="t", exact=True)
        expect(table).to_be_visible()
        assert browser.faults == []

        browser.tolerate("net::ERR_")
        assert server.terminate() == 0
        expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
        expect(table).to_be_visible()
        server.start()
        expect(page.get_by_role("alert")).to_be_hidden()


@pytest.fixture
def guarded(new_server, broker, tmp_path):
    """A server with the tables `open` and `closed`, each with a supervisor. `ann` may read the first."""
    users = Users(tmp_path / "users.json")
    users.run("add", "ann", "--role=read:open", given="a password\n")
    new_server.auth = users.with_token("root", "admin")
    server = new_server.start("--users", users.file)
    stream = Stream(broker, server, "console_guarded")
    for table in "open", "closed":
        spec = stream.spec()
        spec["spec"]["dataSchema"]["dataSource"] = table
        server.post(SUPERVISORS, spec)
    return server


def test_a_user_sees_only_their_tables_and_is_told_of_a_refusal(browser, guarded):
    page = browser.open(guarded.url, http_credentials={"username": "ann", "password": "a password"})
    expect(page.get_by_role("banner")).to_contain_text("ann read:open")
    expect(page.get_by_role("table", name="Supervisors").get_by_role("link")).to_have_text(["open", "open"])
    page.get_by_role("link", name="open").first.click()

    browser.tolerate("status of 403")
    page.get_by_role("button", name="Suspend").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("button", name="Suspend").click()
    expect(dialog.get_by_role("alert")).to_contain_text("needs the role [write]")
    page.goto(f"{guarded.url}/#/datasources/closed")
    expect(page.get_by_role("alert")).to_contain_text("Not allowed")
    page.get_by_role("link", name="Datasources").first.click()
    expect(page.get_by_role("table", name="Datasources").locator("td:first-child")).to_have_text(["open"])


def test_the_overview_is_as_described(stream):
    def overview(pattern):
        return checked_request(stream.server, "GET", f"{OVERVIEW}/{pattern}", stream.name).json()

    stream.send([row(1), row(2), row(3, hour=2), "bad"])
    stream.submit()
    stream.await_offsets([4])
    stream.await_ids([1, 2, 3])
    (supervisor,) = overview("supervisors")["supervisors"]
    assert [supervisor[key] for key in ("topic", "lag", "stored", "rejected")] == [stream.name, 0, 3, 1]

    stream.suspend()
    assert overview("supervisors")["supervisors"][0]["lag"] is None
    table = overview("tables/{name}")
    assert [(chunk["interval"][11:13], chunk["rows"]) for chunk in table.pop("chunks")] == [
        ("10", 2),
        ("12", 1),
    ]
    assert table == {
        "name": stream.name,
        "interval": "2024-03-05T10:00:00.000Z/2024-03-05T13:00:00.000Z",
        "segments": 2,
        "rows": 3,
        "liveRows": 0,
        "bytes": stream.server.get(f"/druid/coordinator/v1/datasources/{stream.name}")["segments"]["size"],
        "rejects": 1,
    }
    assert overview("tables") == [table]
    assert checked_request(stream.server, "GET", f"{OVERVIEW}/tables/{{name}}", "other").status_code == 404
