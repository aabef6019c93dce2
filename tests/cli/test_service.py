"""`todoboard service`. Tests cannot have a user's real systemd, so a script stands in for `systemctl` alone."""

import plistlib
import shutil
import subprocess
import sys

import pytest

from tests.support.needs import missing
from todoboard.client.errors import ClientError
from todoboard.client.running_server import RunningServer
from todoboard.client.service.base import Launch
from todoboard.client.service.launchd import LaunchdService
from todoboard.client.service.systemd import SystemdService

SYSTEMCTL = f"""#!{sys.executable}
import os, subprocess, sys
with open(os.path.expanduser("~/calls"), "a") as calls:
    print(*sys.argv[1:], file=calls)
if sys.argv[2] in ("restart", "disable"):
    from todoboard.client.service.systemd import SystemdService
    launch = SystemdService().installed()
    options = dict(env=launch.environment | {{"HOME": os.environ["HOME"]}}, stdout=subprocess.DEVNULL)
    if sys.argv[2] == "restart":
        subprocess.Popen(launch.arguments, stderr=subprocess.DEVNULL, **options)
    else:
        subprocess.run([launch.arguments[0], "stop"], **options)
"""
AWKWARD = Launch(
    [sys.executable, "serve", "$HOME 100%"],
    {"TODOBOARD_DATA": "/srv/my board/é", "TODOBOARD_DATABASE_URL": "postgresql://a:p%40\"\\'$x@db/b?c=d"},
)

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.fixture
def host(own_server):
    own_server.env["PATH"] = str(own_server.home / "bin")
    (own_server.home / "bin").mkdir()
    yield own_server
    own_server.run("stop")


def program(host, name, text):
    (path := host.home / "bin" / name).write_text(text)
    path.chmod(0o700)


@on_linux
def test_the_service_takes_over_keeps_its_settings_and_can_be_stopped_and_removed(host):
    program(host, "systemctl", SYSTEMCTL)
    program(host, "loginctl", "#!/bin/sh\necho Linger=yes\n")
    host.env |= {"TODOBOARD_KEY": "an agent's", "TODOBOARD_LOG_REQUESTS": "1", "CODEX_HOME": "/srv/codex"}
    host.start()

    printed = host.output_of("service", "install", "--port", host.port)

    assert f"Running at {host.url}" in printed
    assert "It starts when the machine does." in printed
    assert host.process.wait(30) == 0
    assert host.http.get("/healthz").status_code == 200
    unit = host.home / ".config/systemd/user/todoboard.service"
    assert unit.stat().st_mode & 0o077 == 0
    saved = SystemdService().parse(unit.read_text()).environment
    assert (saved["TODOBOARD_LOG_REQUESTS"], saved["CODEX_HOME"]) == ("1", "/srv/codex")
    assert "TODOBOARD_KEY" not in saved
    assert "--user enable todoboard.service" in (host.home / "calls").read_text()

    program(host, "loginctl", "#!/bin/sh\nexit 1\n")
    assert "sudo loginctl enable-linger" in host.output_of("service", "status")

    assert "service start" in host.output_of("stop")
    assert host.run("service", "status").returncode == 1
    assert "problem  Service: Installed, but not running" in host.run("doctor").stdout

    host.output_of("service", "uninstall")
    assert not unit.exists()
    assert "No service is installed" in host.run("service", "status").stderr


@on_linux
def test_with_no_service_manager_nothing_is_written_or_stopped(host):
    program(host, "systemctl", "#!/bin/sh\necho Failed to connect to bus >&2; exit 1\n")

    done = host.start().run("service", "install")

    assert done.returncode == 1
    assert "Failed to connect to bus" in done.stderr
    assert "serve --background" in done.stderr
    assert not (host.home / ".config").exists()
    assert RunningServer.of(host.data).pid == host.process.pid


@pytest.mark.parametrize("service", [SystemdService(), LaunchdService()])
def test_awkward_settings_come_back_from_the_file_unchanged(service):
    assert service.parse(service.render(AWKWARD)) == AWKWARD


def test_a_line_break_cannot_add_a_directive():
    with pytest.raises(ClientError, match="line break"):
        SystemdService().render(Launch(["todoboard"], {"TODOBOARD_DATA": "/a\nExecStartPre=/bin/false"}))


@pytest.mark.parametrize("service", [SystemdService(), LaunchdService()])
def test_a_file_of_the_users_own_is_not_replaced(service, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    service.path.parent.mkdir(parents=True)
    service.path.write_text("[Service]\nExecStart=/usr/bin/todoboard\n")

    with pytest.raises(ClientError, match="Move it away"):
        service.installed()


def test_launchd_restarts_a_crash_but_not_a_stop():
    job = plistlib.loads(LaunchdService().render(AWKWARD).encode())

    assert (job["RunAtLoad"], job["KeepAlive"]) == (True, {"SuccessfulExit": False})


def test_systemd_accepts_the_unit(tmp_path):
    if not shutil.which("systemd-analyze"):
        missing("systemd-analyze")
    (unit := tmp_path / "todoboard.service").write_text(SystemdService().render(AWKWARD))
    env = {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path), "PATH": "/usr/bin:/bin"}

    done = subprocess.run(["systemd-analyze", "--user", "verify", unit], env=env, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert "todoboard.service" not in done.stderr
