"""What the benchmarks share. They read /proc, so they need Linux."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.server import Server


def report(work: str, ours: str, theirs: str, ratio: float, *, at_least: float = 0, at_most: float = 0) -> None:
    met = ratio >= at_least if at_least else ratio <= at_most
    target = f"at least {at_least:g}" if at_least else f"at most {at_most:g}"
    print(f"{'met ' if met else 'MISS'} {work}: {ours} beside {theirs}: {ratio:.2f} ({target})", flush=True)


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def memory_mb(pid: int, field: str = "VmRSS") -> float:
    """Resident now, or with `VmHWM` at its peak."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def family_of(pid: int) -> list[int]:
    """A process and its descendants."""
    children: list[str] = []
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(OSError):  # The thread has ended.
            children += (thread / "children").read_text().split()
    return [pid, *(each for child in children for each in family_of(int(child)))]


def run_measured(command: list[str], environment: dict[str, str]) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak MB of a command, which must succeed."""
    started = time.perf_counter()
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="todoboard-bench-") as folder:
        yield Path(folder)


@contextmanager
def running_server() -> Iterator[Server]:
    with scratch() as folder, Server(folder) as server:
        yield server.start()
