"""The `hive` catalog: against real metastores and a real KDC, and stand-ins for old and broken ones."""

import contextlib
import socketserver
import threading

import pytest
from hive_metastore import ThriftHiveMetastore
from hive_metastore import ttypes as hive
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport, TTransportException

from catalog_servers import IDS, Metastores, documented_catalog, parameters_of, table_source
from hdfs_cluster import write_conf
from kdc import REALM
from loading import failure, loaded_ids, sampled, spec_of
from processes import PATIENCE_SECONDS
from relay import Relay
from task_queue import Task

KERBEROS = {"hive.metastore.sasl.enabled": "true", "hive.metastore.kerberos.principal": f"hive/_HOST@{REALM}"}


@pytest.fixture(scope="module")
def ports(tmp_path_factory, kdc, orders):
    with Metastores(tmp_path_factory.mktemp("hive"), kdc) as stores:
        stores.register({"orders": parameters_of(orders), "wide": parameters_of(orders), "plain": {}})
        stores.register({"theirs": parameters_of(orders)}, catalog="other")
        yield stores.ports


@pytest.fixture(scope="module")
def keytab(kdc):
    return str(kdc.keytab("loader"))


@pytest.fixture
def realm_server(new_server, kdc, monkeypatch):
    monkeypatch.setenv("KRB5_CONFIG", str(kdc.conf))
    return new_server


def metastore(*ports, given=None, **fields):
    uris = ", ".join(f"thrift://localhost:{port}" for port in ports)
    catalog = {"type": "hive", "warehousePath": f"hdfs://localhost:{ports[0]}/unused", "catalogUri": uris}
    return table_source(catalog | {"catalogProperties": given}, **fields)


@contextlib.contextmanager
def stand_in(converse):
    """Gives a port, and calls `converse` with each connection to it."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), lambda peer, *_: converse(peer)) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield listener.server_address[1]
        finally:
            listener.shutdown()


def listen_to_the_end(peer):
    with contextlib.suppress(OSError):
        while peer.recv(1000):
            pass


@pytest.mark.heavy
def test_a_plain_metastore_gives_its_tables(server, ports):
    tuned = {"hive.metastore.connect.retries": "1", "hive.metastore.execute.setugi": "false"}
    assert loaded_ids(server, metastore(ports["plain"], given=tuned)) == IDS
    assert len(sampled(server, metastore(ports["plain"], table="Wide"))) == len(IDS)
    framed = {"hive.metastore.thrift.framed.transport.enabled": "true"}
    assert loaded_ids(server, metastore(ports["framed"], given=framed)) == IDS
    other = {"metastore.catalog.default": "other"}
    assert loaded_ids(server, metastore(ports["plain"], given=other, table="theirs")) == IDS
    assert "no such table" in failure(server, metastore(ports["plain"], table="theirs"))
    assert "not an Iceberg table" in failure(server, metastore(ports["plain"], table="plain"))
    assert "hive.metastore.sasl.enabled" in failure(server, metastore(ports["privacy"]))


@pytest.mark.heavy
@pytest.mark.parametrize("kind", ["plain", "privacy"])
def test_a_metastore_that_dies_is_asked_again_or_replaced(realm_server, ports, keytab, kind):
    server = realm_server.start("--kerberos-principal", "loader", "--kerberos-keytab", keytab)
    options = {"given": None if kind == "plain" else KERBEROS, "table": "wide"}
    with Relay(ports[kind]) as relay:
        relay.cut_after(40_000)
        assert (loaded_ids(server, metastore(relay.port, **options)), relay.cuts) == (IDS, 1)
        relay.cut_after(40_000, for_good=True)
        assert "6 tries failed" in failure(server, metastore(relay.port, **options))
        assert loaded_ids(server, metastore(relay.port, ports[kind], **options)) == IDS


@pytest.mark.heavy
def test_the_documented_example_loads_with_each_protection(
    realm_server, ports, keytab, monkeypatch, tmp_path
):
    monkeypatch.setenv("SASL_PATH", str(tmp_path))  # As if the library had been moved.
    server = realm_server.start()
    for protection in ("authentication", "integrity", "privacy"):
        address = f"localhost:{ports[protection]}"
        names = {"metastore.example.com:9083": address, "EXAMPLE.COM": REALM}
        catalog = documented_catalog("hive", names | {"/etc/freshet/loader.keytab": keytab})
        assert loaded_ids(server, table_source(catalog)) == IDS
        catalog["catalogProperties"]["hadoop.rpc.protection"] = protection
        assert loaded_ids(server, table_source(catalog, table="wide")) == IDS
    assert "no such table" in failure(server, table_source(catalog, table="returns"))
    weak = table_source(catalog | {"catalogUri": f"thrift://localhost:{ports['integrity']}"})
    assert "less protection" in failure(server, weak)


@pytest.mark.heavy
def test_the_ticket_cache_and_hives_own_file_serve(realm_server, kdc, ports, keytab, monkeypatch, tmp_path):
    monkeypatch.setenv("KRB5CCNAME", kdc.ticket_cache("loader", keytab))
    monkeypatch.setenv("HADOOP_CONF_DIR", str(write_conf(tmp_path / "conf", KERBEROS, "hive-site.xml")))
    server = realm_server.start()
    assert loaded_ids(server, metastore(ports["privacy"])) == IDS
    assert loaded_ids(server, metastore(ports["plain"], given={"metastore.sasl.enabled": False})) == IDS


@pytest.mark.heavy
def test_a_wrong_identity_fails_with_its_reason(realm_server, kdc, ports, keytab, tmp_path):
    outdated = kdc.outdated_keytab("former")
    kdc.keytab("other/localhost")
    server = realm_server.start("--input-folders", kdc.folder)
    good = KERBEROS | {"principal": "loader", "keytab": keytab}
    for changes, reason in [
        ({"principal": None, "keytab": None}, "kinit"),
        ({"principal": "former", "keytab": str(outdated)}, "Preauthentication failed"),
        ({"keytab": str(tmp_path / "loader.keytab")}, "--input-folders"),
        ({"hive.metastore.kerberos.principal": None}, "principal is missing"),
        ({"hive.metastore.kerberos.principal": "other/_HOST"}, "refused the Kerberos login"),
    ]:
        assert reason in failure(server, metastore(ports["authentication"], given=good | changes))
    impatient = good | {"metastore.client.socket.timeout": "200ms"}
    assert "sasl.enabled" in failure(server, metastore(ports["plain"], given=good))
    with stand_in(listen_to_the_end) as silent:
        assert "sasl.enabled to false" in failure(server, metastore(silent, given=impatient))


def test_an_old_metastore_is_asked_by_its_old_call(new_server, orders):
    heard = []

    class Old:
        def set_ugi(self, user, groups):
            heard.append(user)
            return groups

        def get_table(self, database, name):
            heard.append((database, name))
            return hive.Table(name, database, parameters=parameters_of(orders))

    def converse(peer):
        processor, connection = ThriftHiveMetastore.Processor(Old()), TSocket()
        del processor._processMap["get_table_req"]
        connection.setHandle(peer)
        protocol = TBinaryProtocol(TBufferedTransport(connection))
        with contextlib.suppress(TTransportException):
            while True:
                processor.process(protocol, protocol)

    with stand_in(converse) as port:
        assert loaded_ids(new_server.start("--hadoop-user", "ada"), metastore(port)) == IDS
    assert heard == ["ada", ("shop", "orders")]


def test_an_answer_that_is_not_thrift_or_has_no_bounds_fails(server):
    reply = b"\x80\x01\x00\x02" + bytes(8)
    for answer, framed, reason in [
        (b"HTTP/1.1 400 Bad Request\r\n\r\n", False, "check the port"),
        (reply + b"\x0b\x00\x00\x7f\xff\xff\xff", False, "size limit"),
        (reply + b"\x0c\x00\x00" * 1000, False, "depth limit"),
        (b"\x7f\xff\xff\xff", True, "more than 33554432 bytes"),
    ]:
        with stand_in(lambda peer, answer=answer: (peer.sendall(answer), listen_to_the_end(peer))) as port:
            given = {"metastore.thrift.framed.transport.enabled": framed}
            assert reason in failure(server, metastore(port, given=given))


def test_a_silent_metastore_times_out_and_does_not_hold_up_the_end_of_the_server(server):
    arrived = threading.Event()
    with stand_in(lambda peer: (arrived.set(), listen_to_the_end(peer))) as port:
        given = {"hive.metastore.client.socket.timeout": "100ms"}
        assert "did not answer in 100 ms" in failure(server, metastore(port, given=given))
        arrived.clear()
        Task(server, spec_of("orders", metastore(port, given={"metastore.client.socket.timeout": "10m"})))
        assert arrived.wait(PATIENCE_SECONDS)
        assert server.terminate() == 0
