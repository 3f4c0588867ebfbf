"""Reads and edits the catalog of a stopped server with plain SQLite."""

import contextlib
import ctypes
import sqlite3

from processes import BUILD

PAGE_BYTES = 4096
CHECKSUM_BYTES = 8


def stamp_pages(path):
    """Gives each page its checksum, which plain SQLite leaves as it was."""
    xxh3 = ctypes.CDLL(BUILD / "env/lib/libxxhash.so").XXH3_64bits
    xxh3.argtypes, xxh3.restype = (ctypes.c_char_p, ctypes.c_size_t), ctypes.c_uint64
    pages = bytearray(path.read_bytes())
    for start in range(0, len(pages), PAGE_BYTES):
        end = start + PAGE_BYTES - CHECKSUM_BYTES
        checksum = (xxh3(bytes(pages[start:end]), end - start) + start) % 2**64
        pages[end : end + CHECKSUM_BYTES] = checksum.to_bytes(CHECKSUM_BYTES, "little")
    path.write_bytes(pages)


@contextlib.contextmanager
def opened_catalog(data):
    path = data / "catalog.db"
    with contextlib.closing(sqlite3.connect(path)) as catalog, catalog:
        [(version,)] = catalog.execute("PRAGMA user_version")
        yield catalog
    if version > 1:
        stamp_pages(path)


def ask_catalog(data, sql):
    with opened_catalog(data) as catalog:
        return catalog.execute(sql).fetchall()
