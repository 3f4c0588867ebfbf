"""Paths in stored documents, which a segment keeps apart."""

import json

from sql_ingestion_test import START, Statement, external, select

ROWS = 400


def document(number):
    mixed = [number, f"n{number}", number + 0.5, [number], {"in": number}, None][number % 6]
    made = {"id": number, "user": {"name": f"u{number % 7}", "tags": ["a", f"t{number}"]}, "mixed": mixed}
    return made | {"rare": number / 4} if number % 9 == 0 else made


def test_each_path_gives_what_the_documents_hold(server):
    documents = [document(number) for number in range(ROWS)]
    source = external(
        [{"ts": START + one["id"], "j": one} for one in documents], "ts BIGINT, j TYPE('COMPLEX<json>')"
    )
    Statement(
        server, f"INSERT INTO t SELECT MILLIS_TO_TIMESTAMP(ts) AS __time, j FROM {source} PARTITIONED BY DAY"
    ).succeed()
    expected = {
        "j": lambda one: one,
        "JSON_QUERY(j, '$.user')": lambda one: one["user"],
        "JSON_QUERY(j, '$.mixed')": lambda one: one["mixed"],
        "JSON_VALUE(j, '$.id')": lambda one: str(one["id"]),
        "JSON_VALUE(j, '$.id' RETURNING BIGINT) + 1": lambda one: one["id"] + 1,
        "JSON_VALUE(j, '$.rare' RETURNING DOUBLE)": lambda one: one.get("rare"),
        "JSON_VALUE(j, '$.user.name')": lambda one: one["user"]["name"],
        "JSON_VALUE(j, '$.user.tags[-1]')": lambda one: one["user"]["tags"][-1],
        "JSON_VALUE(j, '$.mixed.in' RETURNING BIGINT)": lambda one: one["id"] if one["id"] % 6 == 4 else None,
        "JSON_VALUE(j, '$.absent')": lambda one: None,
    }
    for term, value_of in expected.items():
        found = [row[0] for row in select(server, f"SELECT {term} FROM t")]
        if not term.startswith("JSON_VALUE"):
            found = [text and json.loads(text) for text in found]
        assert found == [value_of(one) for one in documents], term
    grouped = """SELECT JSON_VALUE(j, '$.user.name'), SUM(JSON_VALUE(j, '$.id' RETURNING BIGINT)) FROM t
        WHERE JSON_VALUE(j, '$.rare' RETURNING DOUBLE) > 90 GROUP BY 1 ORDER BY 1"""
    assert select(server, grouped) == [["u0", 378], ["u2", 387], ["u4", 396], ["u5", 369]]
