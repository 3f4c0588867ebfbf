"""Damages files in copies of a data folder. Each answer must be right, or an error that names the file."""

import hashlib
import os
import shutil
from collections import Counter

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


def ask_a_copy(data, folder, changes):
    """Serves the data with other content in some files. A refusal to start is the one error."""
    shutil.rmtree(folder, ignore_errors=True)
    server = Server(folder)
    # Segment files never change, so links will do for them.
    shutil.copytree(data, server.data, copy_function=lambda one, to: copy_or_link(str(one), to))
    for file, content in changes.items():
        copy = server.data / file.relative_to(data)
        copy.unlink()
        copy.write_bytes(content)
    try:
        server.start("--task-ports", "none", "--rejects-retention", "36500d")
        return list(answers(server))
    except RuntimeError:
        last_line = server.log().strip().rpartition("\n")[2]
        return [("a start", None, last_line if server.child.returncode == 1 else "it crashed")]
    finally:
        server.kill()


def copy_or_link(file, to):
    (os.link if file.endswith(".seg") else shutil.copy)(file, to)


def try_damage(data, folder, chance, trials):
    """Returns how the trials ended, by (kind of file, outcome), and what is wrong. `data` is not in use."""
    sound = ask_a_copy(data, folder, {})
    wrong = [f"with no damage, {question} failed: {error}" for question, _, error in sound if error]
    right = {question: digest for question, digest, _ in sound}
    segments = sorted(data.glob("segments/*.seg"))
    outcomes = Counter()
    for trial in range(trials):
        kind = ("segment", "catalog")[trial % 2]
        (file,) = chance.choices(segments, [one.stat().st_size for one in segments])
        file = file if kind == "segment" else data / "catalog.db"
        damage = DAMAGES[trial // 2 % len(DAMAGES)]
        found = ask_a_copy(data, folder, {file: damage(chance, file.read_bytes())})
        for question, digest, error in found:
            if file.name not in error if error else digest != right.get(question):
                wrong.append(
                    f"after {damage.__name__} in {file.name}, {question} gave {error or 'a wrong answer'}"
                )
        outcomes[
            kind, "an error that names it" if any(error for *_, error in found) else "right answers"
        ] += 1
    return outcomes, wrong
