"""The server under torture. Any thread may call it, and it tells a planned death from a failure."""

import signal

import requests

from server import Server
from torture.control import LIBRARY, Control

# Long enough for a machine that is busy with much else.
PATIENCE_SECONDS = 300
FLAGS = (
    *("--task-ports", "none", "--memory", "256MiB"),
    *("--persist-period", "700ms", "--quiet-period", "3s", "--handoff-period", "5s"),
    *("--snapshot-retention", "4s", "--kill-unused-after", "4s", "--rules-period", "2s"),
    # No jump of the clock may take a reject away.
    *("--task-retention", "1m", "--rejects-retention", "36500d"),
)


class Violation(Exception):
    """A broken promise. It is no AssertionError, which `eventually` would forgive."""


class Gone(Exception):
    """The server was killed on purpose, so a request may or may not have been carried out."""


def require(condition, message):
    if not condition:
        raise Violation(message)


class Victim(Server):
    def __init__(self, folder):
        super().__init__(folder.resolve())
        self.control_file = folder / "control"
        self.control = Control.create(self.control_file)
        self.starts = 0
        # Set before whatever may end it.
        self.doomed = True

    def command(self, *flags):
        variables = f"TORTURE_CONTROL={self.control_file}", f"TORTURE_FOLDER={self.data}"
        return ["env", f"LD_PRELOAD={LIBRARY}", *variables, *super().command(*FLAGS, *flags)]

    def start(self, *flags):
        self.url = None
        super().start(*flags)
        self.starts += 1
        self.doomed = False
        return self

    def stop(self, how):
        """Sends a signal, unless it has had it, and waits for the end that goes with that."""
        self.doomed = True
        self.child.send_signal(how)
        status = self.child.wait(PATIENCE_SECONDS)
        self.url = None
        require(status == (0 if how == signal.SIGTERM else -how), f"the server ended with status {status}")

    def upsets(self):
        """It changes with whatever lets the server drop its live rows and read them again."""
        return self.starts, self.control.disk_fired

    def request(self, method, path, body=None):
        starts, url = self.starts, self.url

        def excused():
            return self.doomed or self.starts != starts

        if url is None or (excused() and self.child.poll() is not None):
            raise Gone
        try:
            with requests.Session() as http:
                http.trust_env = False
                response = http.request(method, url + path, json=body, timeout=PATIENCE_SECONDS)
        except requests.RequestException as error:
            if excused():
                raise Gone from error
            raise Violation(f"{path} got no answer (exit status {self.child.poll()}): {error}") from error
        if response.status_code >= 500 and excused():
            raise Gone
        return response

    def call(self, method, path, body=None):
        response = self.request(method, path, body)
        require(response.status_code == 200, f"{path} gave {response.status_code}: {response.text[:1000]}")
        return response.json()
