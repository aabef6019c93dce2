"""Starts the `todoboard` command, cold or forked.

A cold start spends about a second on imports. Under pytest a command is therefore forked from a process that has done
them already: it has its own process, environment, settings and streams, and takes a tenth of the time. Pass `cold=True`
where the start or the exit is what is tested. Benchmarks never turn forking on.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

TODOBOARD = str(Path(sys.executable).with_name("todoboard"))

_fork_server = None


def scratch_environment(home, **settings):
    return {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "HOME": str(home), **settings}


@contextmanager
def forking():
    """Inside this block, commands are forked. The fork server starts with the first of them."""
    global _fork_server
    with ExitStack() as cleanup:
        _fork_server = ForkServer(cleanup)
        try:
            yield
        finally:
            _fork_server = None


def can_fork(command, env):
    """The hook starts quickly anyway, and Python reads its own variables only when it starts."""
    is_plain = env.get("LANG") == "C.UTF-8" and not any(name.startswith(("PYTHON", "LC_")) for name in env)
    return bool(_fork_server) and command[0] == TODOBOARD and command[1:2] != ["hook"] and is_plain


def start(command, *, env, cwd, stdin, stdout, stderr, cold=False):
    """Like `subprocess.Popen`, with an open file for each stream."""
    if cold or not can_fork(command, env):
        return subprocess.Popen(command, env=env, cwd=cwd, stdin=stdin, stdout=stdout, stderr=stderr)
    return _fork_server.fork({"command": command, "env": env, "cwd": str(cwd)}, [stdin, stdout, stderr])


def run(command, *, env, cwd, stdin=None, timeout=None, cold=False):
    """Like `subprocess.run`, with the output captured as text. Arguments and input may be text or bytes."""
    command = [os.fsdecode(part) if isinstance(part, bytes) else str(part) for part in command]
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(os.fsencode(stdin or b""))
        given.seek(0)
        process = start(command, env=env, cwd=cwd, stdin=given, stdout=out, stderr=err, cold=cold)
        try:
            process.wait(timeout)
        finally:
            process.kill()
        out.seek(0)
        err.seek(0)
        return subprocess.CompletedProcess(command, process.returncode, out.read().decode(), err.read().decode())


class ForkServer:
    """The client of `tests.support.fork_server`."""

    def __init__(self, cleanup):
        self._cleanup = cleanup
        self._lock = threading.Lock()
        self._requests = None

    def fork(self, request, streams):
        ours, theirs = socket.socketpair()
        with self._lock, theirs:
            self._requests = self._requests or self._start()
            socket.send_fds(self._requests, [b"."], [file.fileno() for file in (theirs, *streams)])
        ours.sendall(json.dumps(request).encode() + b"\n")
        process = ForkedProcess(request["command"], ours)
        self._cleanup.callback(process.kill)
        return process

    def _start(self):
        home = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="todoboard-forks-"))
        ours, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-P", Path(__file__).with_name("fork_server.py"), str(theirs.fileno())]
            options = {"env": scratch_environment(home), "stdin": subprocess.DEVNULL, "pass_fds": [theirs.fileno()]}
            self._cleanup.enter_context(subprocess.Popen(command, **options))
        return self._cleanup.enter_context(ours)  # The server exits when this closes.


class ForkedProcess:
    """The part of `subprocess.Popen` that tests use."""

    def __init__(self, args, channel):
        self.args = args
        self.returncode = None
        self._channel = channel
        self.pid = self._read_number()

    def wait(self, timeout=None):
        if self.returncode is None:
            self._channel.settimeout(timeout)
            try:
                self.returncode = self._read_number()
            except (TimeoutError, BlockingIOError):
                raise subprocess.TimeoutExpired(self.args, timeout) from None
            self._channel.close()
        return self.returncode

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            self.wait(0)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def _read_number(self):
        line = b""
        while not line.endswith(b"\n"):
            byte = self._channel.recv(1)
            assert byte, "the fork server has failed: see its standard error"
            line += byte
        return int(line)
