"""Import and search Claude Code history, beside agentsview. With `--large`, also ten times as much, alone."""

import json
import subprocess
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from math import ceil
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import peers
from benchmarks.measure import (
    cpu_seconds,
    family_of,
    memory_mb,
    report,
    run_measured,
    running_server,
    scratch,
    seconds_of,
)
from tests.support.needs import SHARED
from tests.support.server import TODOBOARD, Project, Server
from todoboard.sources.files.discovery import newest_first

MEGABYTES = 200
MEMORY_LIMIT_MB = 250
POLL_SECONDS = 0.1
RARE_PATH = "src/billing/proration.py"
QUERIES = {"a rare path": RARE_PATH, "a common word": "test"}


def write_history(home: Path, megabytes: int) -> int:
    """Returns how many sessions it holds. One of them mentions the rare path."""
    tool = [sys.executable, str(SHARED / "tools/make_history.py"), str(home), str(megabytes)]
    totals = json.loads(subprocess.run(tool, check=True, capture_output=True).stdout)
    transcript = min(home.glob(".claude/projects/*/*.jsonl"))
    prompt = {"type": "user", "uuid": "rare", "sessionId": transcript.stem, "timestamp": "2026-06-01T00:00:00Z"}
    with transcript.open("a") as file:
        print("\n" + json.dumps({**prompt, "message": {"role": "user", "content": f"Now fix {RARE_PATH}"}}), file=file)
    return int(totals["sessions"])


def listed_sessions(project: Project) -> dict[str, Any]:
    listed, cursor = dict[str, Any](), ""
    while cursor is not None:
        page = project.get("/api/v1/sessions", cursor=cursor, limit=500)
        listed |= {item["session"]: item for item in page["items"]}
        cursor = page["next"]
    return listed


def seconds_until_readable(project: Project, names: list[str], importing: Future[Any]) -> float:
    """Until the API has listed all these sessions. It must give the same when the import has ended."""
    started, seen, has_ended = time.perf_counter(), dict[str, Any](), False
    while missing := [name for name in names if name not in seen]:
        # Asking for the one that is likely to come last takes little from the import.
        while not project.get("/api/v1/sessions", session=missing[-1])["items"]:
            if has_ended:
                raise RuntimeError(f"session {missing[-1]} was not stored")
            has_ended = importing.done()
            time.sleep(POLL_SECONDS)
        seen = listed_sessions(project) | seen
    seconds = time.perf_counter() - started
    importing.result()
    final = listed_sessions(project)
    if any(final[name] != seen[name] for name in names):
        raise RuntimeError("a session was listed before it was whole")
    return seconds


def import_history(server: Server, home: Path, sessions: int) -> tuple[float, float]:
    """Seconds for all, and for the newest tenth. `import` returns once all is committed, the search index too."""
    project, pid = server.project(), server.process.pid
    newest = [file.stem for file in newest_first(home.glob(".claude/projects/*/*.jsonl"))[: ceil(sessions / 10)]]
    cpu_before = cpu_seconds(pid)
    with ThreadPoolExecutor() as threads:
        importing = threads.submit(run_measured, [TODOBOARD, "import"], project.client_environment(home))
        tenth = threads.submit(seconds_until_readable, project, newest, importing)
        seconds, client_cpu, client_mb = importing.result()
        workers = [(cpu_seconds(worker), memory_mb(worker, "VmHWM")) for worker in family_of(pid)[1:]]
        server_cpu, server_mb = cpu_seconds(pid) - cpu_before, memory_mb(pid, "VmHWM")
    if (stored := len(listed_sessions(project))) != sessions:
        raise RuntimeError(f"{stored} of {sessions} sessions were stored")
    workers_cpu, worker_mb = sum(cpu for cpu, _ in workers), max((mb for _, mb in workers), default=0)
    print(f"     CPU: client {client_cpu:.1f} s, server {server_cpu:.1f} s, {len(workers)} workers {workers_cpu:.1f} s")
    peaks = f"client {client_mb:.0f} MB, server {server_mb:.0f} MB, a worker {worker_mb:.0f} MB"
    ratio = max(client_mb, server_mb, worker_mb) / MEMORY_LIMIT_MB
    report(f"memory for {sessions} sessions", peaks, f"{MEMORY_LIMIT_MB} MB", ratio, at_most=1)
    return seconds, tenth.result()


def compare_searches(server: Server, peer: peers.Running) -> None:
    project = server.project()
    for name, words in QUERIES.items():

        def ours(words: str = words) -> None:
            if not project.get("/api/v1/sessions", q=words, limit=20)["items"]:
                raise RuntimeError(f"we did not find {words}")

        def theirs(words: str = words) -> None:
            if not peer.http.get("/api/v1/search", params={"q": words, "limit": 20}).json()["results"]:
                raise RuntimeError(f"agentsview did not find {words}")

        mine, peers_time = map(median, zip(*[(seconds_of(ours), seconds_of(theirs)) for _ in range(31)], strict=True))
        figures = f"{mine * 1000:.1f} ms", f"agentsview's {peers_time * 1000:.1f} ms"
        report(f"search for {name}", *figures, mine / peers_time, at_most=1)


def main() -> None:
    with scratch() as home, running_server() as server:
        sessions = write_history(home, MEGABYTES)
        theirs, their_cpu, their_mb = run_measured(
            [peers.installed("agentsview"), "sync"], peers.agentsview_environment(home)
        )
        ours, tenth = import_history(server, home, sessions)
        figures = f"{ours:.1f} s", f"agentsview's {theirs:.1f} s ({their_cpu:.1f} s of CPU, {their_mb:.0f} MB)"
        report(f"speed of importing {MEGABYTES} MB", *figures, theirs / ours, at_least=0.6)
        figures = f"{tenth:.1f} s", f"all of agentsview's {theirs:.1f} s"
        report("time until the newest tenth is readable", *figures, tenth / theirs, at_most=0.5)
        with peers.agentsview(home) as peer:
            compare_searches(server, peer)
    if "--large" in sys.argv:
        with scratch() as home, running_server() as server:
            large, _ = import_history(server, home, write_history(home, 10 * MEGABYTES))
        report(
            "time for ten times as much", f"{large:.0f} s", f"ten times {ours:.1f} s", large / ours / 10, at_most=1.25
        )


if __name__ == "__main__":
    main()
