"""The `rest` catalog: against Iceberg's own server, and against a stand-in for what that does not check."""

import base64
import threading
from urllib.parse import parse_qs

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from pyiceberg.catalog.rest import RestCatalog

from catalog_servers import IDS, RestServer, documented_catalog, fill, table_source
from loading import assert_hidden, failure, loaded_ids, sampled, spec_of
from processes import PATIENCE_SECONDS
from relay import Relay
from store_front import Front
from task_queue import Task

SECRET, TOKEN = "s3cret &=+%:é", "the-granted-token"


@pytest.fixture(scope="module")
def real(tmp_path_factory, orders):
    with RestServer(tmp_path_factory.mktemp("rest")) as started:
        catalog = RestCatalog("test", uri=started.url)
        for space in [("shop",), ("shop", "east é")]:
            catalog.create_namespace(space)
            fill(catalog.create_table((*space, "orders"), orders.schema()))
        yield started


def rest(url, properties=None, **fields):
    return table_source({"type": "rest", "catalogUri": url, "catalogProperties": properties}, **fields)


def serving(table, config=None):
    """A rule that has `table` under every name."""
    loaded = {
        "metadata-location": table.metadata_location,
        "metadata": table.metadata.model_dump(mode="json"),
    }
    return lambda asked: asked.answer_json(200, config or {} if "/v1/config" in asked.path else loaded)


def guarded(rule, scope="catalog"):
    """Grants `TOKEN` to `ada`, and asks for it. Its refusals repeat what they were sent."""

    def guard(asked):
        form = {name: values[0] for name, values in parse_qs(asked.body).items()}
        wanted = {
            "grant_type": "client_credentials",
            "client_id": "ada",
            "client_secret": SECRET,
            "scope": scope,
        }
        if form == wanted:
            asked.answer_json(200, {"access_token": TOKEN, "token_type": "bearer"})
        elif form:
            asked.answer_json(401, {"error": "invalid_client", "error_description": form["client_secret"]})
        elif asked.headers["Authorization"] != f"Bearer {TOKEN}":
            asked.answer_json(401, {"error": {"message": f"Bad: {asked.headers['Authorization']}"}})
        else:
            rule(asked)

    return guard


@pytest.mark.heavy
def test_icebergs_own_server_gives_its_tables(new_server, real, monkeypatch):
    monkeypatch.setenv("CATALOG_CREDENTIAL", f"ada:{SECRET}")
    server = new_server.start()
    example = documented_catalog("rest", {"https://catalog.example.com": real.url})
    assert loaded_ids(server, table_source(example)) == IDS
    assert loaded_ids(server, rest(real.url + "/", space="shop.east é")) == IDS
    assert len(sampled(server, rest(real.url))) == len(IDS)
    assert "Table does not exist: shop.returns" in failure(server, rest(real.url, table="returns"))
    with Front(real.port, guarded(lambda asked: asked.pass_on())) as front:
        assert loaded_ids(server, rest(front.url, {"token": TOKEN})) == IDS
        assert "401" in failure(server, rest(front.url, {"token": "an-old-token"}), ["an-old-token"])


@pytest.mark.heavy
def test_an_answer_that_is_cut_is_asked_again(server, real):
    with Relay(real.port) as relay:
        source = rest(f"http://127.0.0.1:{relay.port}")
        assert loaded_ids(server, source) == IDS
        whole = relay.sent
        relay.cut_after(whole - 100)
        assert (loaded_ids(server, source), relay.cuts) == (IDS, 1)
        relay.cut_after(whole - 100, for_good=True)
        assert "6 tries failed" in failure(server, source)


def test_a_credential_gets_a_token_and_neither_is_shown(server, orders):
    with Front(None, guarded(serving(orders), "read")) as front, Front(None, front.rule) as issuer:
        given = {
            "credential": f"ada:{SECRET}",
            "scope": "read",
            "oauth2-server-uri": f"{issuer.url}/grant?v=2",
        }
        task = Task(server, spec_of("orders", rest(front.url, given))).succeed()
        assert_hidden(task, [SECRET, TOKEN])
        assert issuer.paths == ["/grant?v=2"]
        wrong = rest(front.url, {"credential": {"type": "default", "password": "ada:a-wrong-secret"}})
        assert "invalid_client" in failure(server, wrong, ["a-wrong-secret"])
        wrong = rest(front.url, {"header.Authorization": "Bearer an-old-token"})
        assert "refused the credentials" in failure(server, wrong, ["an-old-token"])
        front.rule = lambda asked: asked.answer_json(403, {"error": {"message": f"Not for {TOKEN}"}})
        assert "Not for" in failure(server, rest(front.url, given), [TOKEN])


def test_the_catalogs_configuration_and_escaped_names_make_the_path(server, orders):
    headers = []

    def noting(asked):
        headers.append((asked.headers["X-Team"], asked.headers["Authorization"]))
        serving(orders)(asked)

    with Front(None, noting) as moved:
        config = {"defaults": {"header.X-Team": "any"}, "overrides": {"prefix": "a/b%7Cc", "uri": moved.url}}
        with Front(None, serving(orders, config)) as front:
            given = {
                "warehouse": "s3://w&x",
                "prefix": "mine",
                "header.X-Team": "east",
                "rest.auth.type": "basic",
            }
            given |= {"rest.auth.basic.username": "ada", "rest.auth.basic.password": "pass"}
            assert loaded_ids(server, rest(f"{front.url}/api", given, space="a b.c", table="../t?#")) == IDS
    assert front.paths == ["/api/v1/config?warehouse=s3%3A%2F%2Fw%26x"]
    assert moved.paths == ["/v1/a/b%7Cc/namespaces/a%20b%1Fc/tables/..%2Ft%3F%23"]
    assert headers == [("east", "Basic " + base64.b64encode(b"ada:pass").decode())]


def test_a_busy_catalog_is_asked_again_and_a_dotted_namespace_may_be_one_level(server, orders):
    statuses = [503, 429, None, 404, None]

    def busy(asked):
        status = statuses.pop(0)
        return asked.answer_json(status, {}) if status else serving(orders)(asked)

    with Front(None, busy) as front:
        assert loaded_ids(server, rest(front.url, space="a.b")) == IDS
    assert front.paths[3:] == ["/v1/namespaces/a%1Fb/tables/orders", "/v1/namespaces/a.b/tables/orders"]


def test_what_is_no_catalog_or_leads_elsewhere_fails(new_server, orders):
    server = new_server.start("--input-hosts", "127.0.0.1")
    with Front(None, lambda asked: asked.answer(200, b"<html>")) as front:
        assert "not a JSON object" in failure(server, rest(front.url))
        elsewhere = front.url.replace("127.0.0.1", "localhost")
        front.rule = lambda asked: asked.answer(307, b"", [("Location", elsewhere), ("Content-Length", 0)])
        assert "redirects are not followed" in failure(server, rest(front.url))
        front.rule = serving(orders, {"overrides": {"uri": elsewhere}})
        assert "--input-hosts" in failure(server, rest(front.url))


def test_requests_are_signed_as_botocore_signs_them(server, orders):
    def checking(asked):
        signature = asked.headers["Authorization"]
        names = signature.split("SignedHeaders=")[1].split(",")[0].split(";")
        request = AWSRequest(
            "GET", asked.server.url + asked.path, {name: asked.headers[name] for name in names}
        )
        request.context["timestamp"] = asked.headers["X-Amz-Date"]
        signer = SigV4Auth(Credentials("AKIAADA", SECRET), "s3tables", "eu-west-1")
        expected = signer.signature(
            signer.string_to_sign(request, signer.canonical_request(request)), request
        )
        return serving(orders)(asked) if signature.endswith(expected) else asked.answer_json(403, {})

    given = {"rest.sigv4-enabled": True, "rest.signing-name": "s3tables", "rest.signing-region": "eu-west-1"}
    given |= {"rest.access-key-id": "AKIAADA", "rest.secret-access-key": SECRET, "rest.session-token": TOKEN}
    given |= {"warehouse": "arn:aws:s3tables:bucket/b", "prefix": "arn%3Aaws%2Fb"}
    with Front(None, checking) as front:
        assert loaded_ids(server, rest(front.url, given, space="a.b")) == IDS
        assert "403" in failure(server, rest(front.url, given | {"rest.secret-access-key": "other"}), [TOKEN])


def test_a_silent_catalog_does_not_hold_up_the_end_of_the_server(server):
    arrived, ended = threading.Event(), threading.Event()
    with Front(None, lambda _: (arrived.set(), ended.wait(PATIENCE_SECONDS))) as front:
        Task(server, spec_of("orders", rest(front.url)))
        assert arrived.wait(PATIENCE_SECONDS)
        server.child.terminate()
        assert server.child.wait(PATIENCE_SECONDS / 2) == 0
        ended.set()
