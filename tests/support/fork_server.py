"""A process that imports todoboard once and forks for each command. `tests.support.processes` is its client.

A request is four file descriptors: a socket, and the command's three standard streams. One line of JSON on that socket
gives the arguments, environment and working folder. The answer is two lines: the process id, then the exit status.
"""

import atexit
import gc
import json
import os
import pkgutil
import socket
import sys
import time
import traceback
from contextlib import suppress
from importlib import import_module

import django
from django.conf import settings
from django.db import connections
from django.utils.functional import empty

from todoboard.cli import main

# These keep the settings, start an event loop or run a program when imported, so each command imports its own.
NOT_SHARED = ("__main__", "todoboard.asgi", "todoboard.settings", "todoboard.server.daphne", ".loading", ".runserver")
NOT_SHARED += ("sessions.sso.provider",)  # Needs apps that only a cold start with single sign-on installs.
NOT_USED_BY_COMMANDS = ("todoboard.client.lovia", "todoboard.client.toolkit")
LIBRARIES = (
    "daphne.http_protocol",
    "daphne.ws_protocol",
    "django.core.management.commands.migrate",
    "django.db.backends.postgresql.base",
    "genai_prices.data",
    "httpcore",
    "twisted.internet.asyncioreactor",
    "twisted.internet.endpoints",
)


def preload():
    os.environ["DJANGO_SETTINGS_MODULE"] = "todoboard.settings"
    django.setup()
    settings.CONFIG = None  # A module that reads it on import fails here, and belongs in NOT_SHARED.
    for name in (*modules_in("todoboard"), *modules_in("sessions"), *LIBRARIES):
        import_module(name)
    assert "twisted.internet.reactor" not in sys.modules, "forked servers would share one event loop"
    # A hash names its own cost, so these stay valid for a process that starts cold.
    import_module("django.contrib.auth.hashers").PBKDF2PasswordHasher.iterations = 1
    forget_settings()
    gc.freeze()


def modules_in(package):
    for module in pkgutil.iter_modules(import_module(package).__path__, f"{package}."):
        if not module.name.endswith(NOT_SHARED + NOT_USED_BY_COMMANDS):
            yield module.name
            if module.ispkg:
                yield from modules_in(module.name)


def forget_settings():
    """Make Django read its settings again, from the environment that a command is given."""
    for connection in connections.all(initialized_only=True):
        del connections[connection.alias]
    connections.__dict__.pop("settings", None)
    connections.__init__()
    settings._wrapped = empty
    del sys.modules["todoboard.settings"]


def serve(requests):
    while descriptors := socket.recv_fds(requests, 1, 4)[1]:
        if os.fork() == 0:
            requests.close()
            try:
                supervise(*descriptors)
            finally:
                os._exit(0)
        for descriptor in descriptors:
            os.close(descriptor)
        reap(os.WNOHANG)
    reap()


def reap(options=0):
    """Waiting for children adds their CPU time to ours, where `time make test` finds it."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def supervise(channel, *streams):
    with socket.socket(fileno=channel) as client, client.makefile() as lines:
        request = json.loads(lines.readline())
        if pid := os.fork():
            for stream in streams:
                os.close(stream)
            client.sendall(b"%d\n" % pid)
            client.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
            return
    adopt(streams, **request)
    os._exit(run_command())


def adopt(streams, command, env, cwd):
    """Give this process the surroundings that a new one would have."""
    for number, (name, stream) in enumerate(zip(("stdin", "stdout", "stderr"), streams, strict=True)):
        os.dup2(stream, number)
        os.close(stream)
        old, mode, buffering = getattr(sys, name), "rww"[number], 1 if name == "stderr" else -1
        setattr(sys, name, open(number, mode, buffering, old.encoding, old.errors, closefd=False))  # noqa: SIM115
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    os.chdir(cwd)
    sys.argv = command


def run_command():
    """Returns the exit status, after what Python does on its way out."""
    try:
        main()
        status = 0
    except SystemExit as end:
        status = end.code or 0
    except BaseException:
        traceback.print_exc()
        status = 1
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    return status


if __name__ == "__main__":
    preload()
    serve(socket.socket(fileno=int(sys.argv[1])))
