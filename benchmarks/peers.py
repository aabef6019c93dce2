"""The programs that we measure ourselves beside, each in its own environment, on loopback, with telemetry off."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.support.server import scratch_environment
from tests.support.waiting import eventually, free_port

PEERS = Path(os.environ.get("TODOBOARD_BENCH_PEERS") or Path(__file__).parents[1] / ".peers")

_REQUIREMENTS = {"agentsview": ["agentsview==0.46.1"], "phoenix": ["arize-phoenix==20.26.1", "opentelemetry-sdk<1.46"]}
# Our port opens early and holds the request, so a longer pause would be added to the peers' times alone.
_POLL_SECONDS = 0.005
_AGENTSVIEW = {"AGENTSVIEW_TELEMETRY_ENABLED": "0", "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1", "AGENTSVIEW_NO_DAEMON": "1"}
_PHOENIX = {"PHOENIX_TELEMETRY_ENABLED": "false", "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false"}
# Its gRPC listener ignores PHOENIX_HOST and takes every interface. We send over HTTP, so it stays off.
_PHOENIX_WITHOUT_GRPC = """
import asyncio
from phoenix.server import grpc_server, main
grpc_server.GrpcServer.__aenter__ = lambda self: asyncio.sleep(0)
main.main()
"""


@dataclass(frozen=True)
class Running:
    pid: int
    http: httpx.Client
    seconds_to_first_page: float


def installed(name: str) -> str:
    program, uv = PEERS / name / "bin" / name, Path(sys.executable).with_name("uv")
    if not program.exists():
        subprocess.run([uv, "venv", "--quiet", "--clear", "--python", sys.executable, PEERS / name], check=True)
        options = ["--quiet", "--compile-bytecode", "--python", str(program.with_name("python"))]
        subprocess.run([uv, "pip", "install", *options, *_REQUIREMENTS[name]], check=True)
    return str(program)


def agentsview_environment(home: Path) -> dict[str, str]:
    return dict(scratch_environment(home, **_AGENTSVIEW))


@contextmanager
def agentsview(home: Path) -> Iterator[Running]:
    port = free_port()
    command = [installed("agentsview"), "serve", "--no-browser", "--no-update-check", "--port", str(port)]
    with serving(command, agentsview_environment(home), port) as running:
        yield running


@contextmanager
def phoenix(home: Path) -> Iterator[Running]:
    port = free_port()
    environment = scratch_environment(home, **_PHOENIX, PHOENIX_HOST="127.0.0.1", PHOENIX_PORT=str(port))
    python = str(Path(installed("phoenix")).with_name("python"))
    with serving([python, "-c", _PHOENIX_WITHOUT_GRPC, "serve"], environment, port) as running:
        yield running


@contextmanager
def serving(command: list[str], environment: dict[str, str], port: int) -> Iterator[Running]:
    http = httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=120, follow_redirects=True)

    def has_page() -> bool:
        if process.poll() is not None:
            raise RuntimeError(f"{command[0]} ended with status {process.returncode}")
        try:
            return http.get("/").is_success
        except httpx.TransportError:
            return False

    started, quiet = time.perf_counter(), subprocess.DEVNULL
    with subprocess.Popen(command, env=environment, cwd=environment["HOME"], stdout=quiet, stderr=quiet) as process:
        try:
            eventually(has_page, seconds=300, pause=_POLL_SECONDS)
            yield Running(process.pid, http, time.perf_counter() - started)
        finally:
            process.kill()
