"""The `hdfs` source, against a real cluster that asks for Kerberos and HTTPS, and a real KDC."""

import socket

import pytest

from hdfs_cluster import Cluster, Hadoop, write_conf
from kdc import REALM
from loading import assert_hidden, events, failure, loaded_ids, rows_of, sampled, spec_of
from processes import PATIENCE_SECONDS, eventually
from task_queue import Task

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def cluster(kdc, tmp_path_factory):
    with Hadoop(tmp_path_factory.mktemp("hadoop"), kdc) as hadoop:
        secure = Cluster(hadoop, "secure")
        for number in range(3):
            secure.write(f"/open/{number} é+.json", events([number]))
        secure.write("/private/rows.json", events([7]))
        secure.order("protect", path="/private", owner="ada")
        yield secure


@pytest.fixture(scope="module")
def ada(kdc):
    return kdc.keytab("ada")


@pytest.fixture(autouse=True)
def environment(kdc, cluster, monkeypatch):
    monkeypatch.setenv("KRB5_CONFIG", str(kdc.conf))
    monkeypatch.setenv("SSL_CERT_FILE", str(cluster.hadoop.certificate))


def secured(cluster, path):
    return {"type": "hdfs", "paths": f"swebhdfs://localhost:{cluster.web}{path}"}


def test_a_keytab_reads_what_its_principal_owns(new_server, cluster, ada, tmp_path):
    conf = {"dfs.http.policy": "HTTPS_ONLY", "dfs.namenode.https-address": f"0.0.0.0:{cluster.web}"}
    identity = ["--kerberos-principal", f"ada@{REALM}", "--kerberos-keytab", ada]
    new_server.start("--hadoop-conf-dir", write_conf(tmp_path, conf), *identity)
    source = {"type": "hdfs", "paths": [f"{cluster.root}/open", f"{cluster.root}/private/*"]}
    task = Task(new_server, spec_of("secured", source)).succeed()
    assert [row["id"] for row in rows_of(new_server, "secured")] == [0, 1, 2, 7]
    assert_hidden(task, ["delegation=", "Negotiate"])
    assert len(sampled(new_server, source)) == 4
    assert new_server.terminate() == 0


def test_the_ticket_cache_serves_without_flags(new_server, cluster, kdc, ada, monkeypatch):
    monkeypatch.setenv("KRB5CCNAME", f"FILE:{kdc.folder}/ada.tickets")
    assert "run kinit" in failure(new_server.start(), secured(cluster, "/private"))
    kdc.ticket_cache("ada", ada)
    assert loaded_ids(new_server, secured(cluster, "/private")) == [7]


def test_tickets_from_a_keytab_are_kept_and_then_renewed(new_server, cluster, kdc):
    def logins(name):
        return sum(
            f"{name}@{REALM} for krbtgt" in line and "ISSUE" in line for line in kdc.log().splitlines()
        )

    new_server.start("--kerberos-keytab", kdc.keytab("lasting"))
    for _ in range(2):
        assert len(sampled(new_server, secured(cluster, "/open"))) == 3
    assert logins("lasting") == 1

    new_server.restart("--kerberos-keytab", kdc.keytab("brief", life="4s"))
    eventually(lambda: len(sampled(new_server, secured(cluster, "/open"))) == 3 and logins("brief") >= 3)


def test_wrong_credentials_fail_the_task(new_server, cluster, kdc, ada):
    new_server.start("--kerberos-keytab", kdc.keytab("bob"))
    assert "Permission denied: user=bob" in failure(new_server, secured(cluster, "/private"))
    for flags in (
        ["--kerberos-keytab", kdc.outdated_keytab("old")],
        ["--kerberos-keytab", kdc.folder / "missing.keytab"],
        ["--kerberos-keytab", ada, "--kerberos-principal", "nobody"],
    ):
        new_server.restart(*flags)
        message = failure(new_server, secured(cluster, "/open"))
        assert "Kerberos gave no ticket for HTTP/localhost" in message
        assert "--kerberos-keytab" in message


def test_an_unknown_certificate_is_refused(new_server, cluster, ada, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "SSL_CERT_FILE" in failure(new_server.start("--kerberos-keytab", ada), secured(cluster, "/open"))


def test_the_server_stops_while_the_kdc_is_silent(new_server, cluster, kdc, ada, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(PATIENCE_SECONDS)
        conf = tmp_path / "krb5.conf"
        conf.write_text(kdc.conf.read_text().replace(f":{kdc.port}", f":{silent.getsockname()[1]}"))
        monkeypatch.setenv("KRB5_CONFIG", str(conf))
        Task(new_server.start("--kerberos-keytab", ada), spec_of("waiting", secured(cluster, "/open")))
        with silent.accept()[0]:
            assert new_server.terminate() == 0
