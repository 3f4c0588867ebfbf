"""Avro and Protobuf as Confluent's serializers write them, with their schemas in a real registry."""

import json
import random

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from broker import PASSWORD, STORE_PASSWORD, USER
from processes import eventually
from registry import API_PATH, Gate, Registry
from server import SUPERVISORS
from stream import row

FIELDS = {"ts": "long", "id": "long", "page": "string", "added": "long", "city": "string"}


def avro_writer(client, fields):
    listed = [{"name": name, "type": kind} for name, kind in fields]
    return AvroSerializer(client, json.dumps({"type": "record", "name": "Edit", "fields": listed}))


def protobuf_writer(client, fields):
    field = descriptor_pb2.FieldDescriptorProto
    types = {"long": field.TYPE_INT64, "string": field.TYPE_STRING}
    file = descriptor_pb2.FileDescriptorProto(name="edit.proto", package="wiki", syntax="proto3")
    file.message_type.add(name="Other")  # So that a record must say which message it is.
    message = file.message_type.add(name="Edit")
    for number, (name, kind) in enumerate(fields, 1):
        message.field.add(name=name, number=number, type=types[kind], label=field.LABEL_OPTIONAL)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    edit = message_factory.GetMessageClass(pool.FindMessageTypeByName("wiki.Edit"))
    serializer = ProtobufSerializer(edit, client, {"use.deprecated.format": False})
    return lambda values, context: serializer(edit(**values), context)


FORMATS = {
    "avro_stream": ("avroBytesDecoder", avro_writer, protobuf_writer),
    "protobuf": ("protoBytesDecoder", protobuf_writer, avro_writer),
}


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    registry = Registry(tmp_path_factory.mktemp("registry"))
    try:
        registry.start()
        yield registry
    finally:
        registry.kill()


@pytest.fixture
def gate(registry, broker):
    with Gate(registry, broker.folder) as gate:
        yield gate


def edits(registry, subject, writer, field_count, ids):
    """Serialized edits whose schema has the first so many fields. The serializer registers it."""
    fields = list(FIELDS.items())[:field_count]
    client = SchemaRegistryClient({"url": registry.origin + API_PATH})
    write = writer(client, fields)
    context = SerializationContext(subject, MessageField.VALUE)
    rows = (row(number, page=f"pagé {number}", added=number % 2, city="Oslo") for number in ids)
    return [write({name: values[name] for name, _ in fields}, context) for values in rows]


def decoder(gate, broker, client_store):
    key, certificate = ((broker.folder / f"client.{part}").read_text() for part in ("key", "pem"))
    stores = {
        "PEM": {"ssl.keystore.key": key, "ssl.keystore.certificate.chain": certificate},
        "PKCS12": {
            "schema.registry.ssl.keystore.location": str(broker.folder / "client.p12"),
            "schema.registry.ssl.keystore.password": STORE_PASSWORD,
        },
    }
    config = stores[client_store] | {
        "basic.auth.credentials.source": "USER_INFO",
        "basic.auth.user.info": f"{USER}:{PASSWORD}",
        "schema.registry.ssl.truststore.location": str(broker.folder / "trust.JKS"),
        "schema.registry.ssl.truststore.password": STORE_PASSWORD,
    }
    return {"type": "schema_registry", "url": gate.url, "config": config}


@pytest.mark.parametrize(("kind", "client_store"), [("avro_stream", "PKCS12"), ("protobuf", "PEM")])
def test_no_row_is_lost_to_junk_a_schema_change_or_an_outage(registry, gate, stream, kind, client_store):
    decoder_key, writer, other_writer = FORMATS[kind]
    first = edits(registry, stream.name, writer, 3, range(10))
    noise = random.Random(1)
    junk = [
        b'{"id": 100}',
        first[1][:-3],
        b"\0\0\0\x77\x77unknown id",
        *edits(registry, f"{stream.name}-other", other_writer, 3, [101]),
        *(b"\0" + noise.randbytes(20) for _ in range(200)),
    ]
    stream.send([*first[:5], *junk, *first[5:], *edits(registry, stream.name, writer, 4, range(10, 20))])
    input_format = {"type": kind, decoder_key: decoder(gate, stream.broker, client_store)}
    stream.submit(
        dimensions=["page", {"type": "long", "name": "added"}, "city"], io={"inputFormat": input_format}
    )
    stream.await_ids(range(20))

    # The echoed spec has no secret, and still works when it is submitted again.
    echoed = stream.server.get(stream.path)
    stream.server.post(SUPERVISORS, echoed)
    stream.send(edits(registry, stream.name, writer, 4, [20]))
    stream.await_ids(range(21))

    gate.is_open = False
    stream.send(edits(registry, stream.name, writer, 5, range(21, 30)))
    eventually(lambda: "the schema registry cannot be read" in json.dumps(stream.status()))
    shown = json.dumps([echoed, stream.status()]) + stream.server.log()
    assert not any(secret in shown for secret in (PASSWORD, STORE_PASSWORD, "PRIVATE KEY"))
    assert stream.ids() == list(range(21))

    gate.is_open = True
    stream.await_ids(range(30))
    stream.await_health()
    assert sorted(stream.scan(["id", "page", "added", "city"])) == [
        [number, f"pagé {number}", number % 2 if number >= 10 else None, "Oslo" if number >= 21 else None]
        for number in range(30)
    ]
    rejects = stream.server.get(f"/freshet/v1/tables/{stream.name}/rejects?limit=1000")
    assert [reject["offset"] for reject in rejects] == list(range(5, 5 + len(junk)))
    assert "no schema with the id 30583" in rejects[2]["reason"]
