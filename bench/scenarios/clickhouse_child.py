"""ClickHouse in a process of its own, so that its CPU time and memory are measured as a server's are.

It runs in build/clickhouse. Each line of its input is a statement, as a JSON string. Each answer is a line
of JSON with the size of the rows that follow it, the seconds that ClickHouse took, and its error if any.
"""

import json
import resource
import sys
import time

from chdb.session import Session


def serve(folder: str) -> None:
    # As its server does: the JSON type has files for each path.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with Session(folder) as session:
        for line in sys.stdin:
            rows, error, began = b"", None, time.perf_counter()
            try:
                answer = session.query(json.loads(line), "JSONCompactEachRow")
                seconds = time.perf_counter() - began
                rows = answer.bytes()
            except RuntimeError as failure:
                seconds, error = 0, str(failure)
            head = json.dumps({"size": len(rows), "seconds": seconds, "error": error})
            sys.stdout.buffer.writelines([head.encode(), b"\n", rows])
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve(sys.argv[1])
