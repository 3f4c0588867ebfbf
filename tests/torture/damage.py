"""Damages files in copies of a data folder. Each answer must be right, or an error that names the file."""

import hashlib
import os
import shutil
from collections import Counter
from itertools import cycle, islice, product

import requests

from server import Server
from torture.checker import list_rejects
from torture.tables import TABLES


def flip_a_bit(chance, content):
    place = chance.randrange(len(content))
    return content[:place] + bytes([content[place] ^ 1 << chance.randrange(8)]) + content[place + 1 :]


def flip_many_bits(chance, content):
    changed = bytearray(content)
    for _ in range(20):
        changed[chance.randrange(len(content))] ^= 1 << chance.randrange(8)
    return changed


def zero_a_sector(chance, content):
    start = chance.randrange(0, len(content), 512)
    return (content[:start] + bytes(512) + content[start + 512 :])[: len(content)]


def truncate(chance, content):
    return content[: chance.randrange(len(content))]


DAMAGES = [flip_a_bit, truncate, flip_many_bits, zero_a_sector]


def rows_of(server, table, condition):
    """They are sorted, so an answer does not begin before all has been read, and its error can be seen."""
    order = ", ".join(f'"{column}"' for column in table.columns)
    query = f"SELECT * FROM {table.name} WHERE {condition} ORDER BY {order}"
    response = server.request("POST", "/druid/v2/sql", {"query": query, "resultFormat": "csv"})
    assert response.ok, response.text
    return response.content


def answers(server):
    """Yields (question, digest of the answer, error). Between them they read every column and an index."""
    questions = {
        "rows": lambda table: rows_of(server, table, "TRUE"),
        "red rows": lambda table: rows_of(server, table, "tag = 'red' AND part = 0"),
        "rejects": lambda table: repr(list(list_rejects(server, table))).encode(),
    }
    for table in TABLES:
        for name, ask in questions.items():
            try:
                yield f"the {name} of {table.name}", hashlib.sha256(ask(table)).digest(), None
            except (AssertionError, requests.RequestException) as error:
                yield f"the {name} of {table.name}", None, str(error)


def copy_folder(data, to):
    """Segment files never change, so links will do for them."""

    def copy(file, target):
        (os.link if file.endswith(".seg") else shutil.copy)(file, target)

    shutil.copytree(data, to, copy_function=copy)


def ask_a_copy(data, folder, changes):
    """Serves the data with other content in some files. If the server gives up, its reason is the error."""
    shutil.rmtree(folder, ignore_errors=True)
    server = Server(folder)
    copy_folder(data, server.data)
    for file, content in changes.items():
        copy = server.data / file.relative_to(data)
        copy.unlink()
        copy.write_bytes(content)
    try:
        server.start("--task-ports", "none", "--rejects-retention", "36500d")
        found = list(answers(server))
    except RuntimeError:
        found = [("a start", None, "no answer")]
    finally:
        status = server.terminate()
    if status == 0:
        return found
    reason = server.log()[-1000:] if status == 1 else f"a crash, with status {status}"
    return [one for one in found if one[1]] + [("the server", None, reason)]


def choose_file(chance, data, kind):
    if kind != "segment":
        return data / kind
    segments = sorted(data.glob("segments/*.seg"))
    return chance.choices(segments, [one.stat().st_size for one in segments])[0]


def try_damage(stopped, killed, chance, rounds):
    """Returns how the trials ended, by (kind of file, outcome), and what is wrong.

    It takes one folder as a stop and as a kill left it. Only a kill leaves the catalog's log.
    """
    folder = stopped.with_name("damaged")
    sound = ask_a_copy(stopped, folder, {})
    wrong = [f"with no damage, {question} gave {error}" for question, _, error in sound if error]
    right = {question: digest for question, digest, _ in sound}
    sources = {"segment": stopped, "catalog.db": stopped, "catalog.db-wal": killed}
    outcomes = Counter()
    for damage, (kind, data) in product(islice(cycle(DAMAGES), rounds), sources.items()):
        file = choose_file(chance, data, kind)
        found = ask_a_copy(data, folder, {file: damage(chance, file.read_bytes())})
        # SQLite reads the catalog and its log as one file.
        name = file.name.removesuffix("-wal")
        for question, digest, error in found:
            if name not in error if error else digest != right.get(question):
                outcome = error or "a wrong answer"
                wrong.append(f"after {damage.__name__} in {file.name}, {question} gave {outcome}")
        outcomes[kind, "an error" if any(error for *_, error in found) else "right answers"] += 1
    return outcomes, wrong
