"""Our tokens and cost beside agentsview's, by day and model, on the public Claude Code, Codex and Gemini CLI samples.

It prints the rows that differ. docs/overview.md explains each.
"""

import json
import re
import shutil
import subprocess
from pathlib import Path

from benchmarks import peers
from benchmarks.measure import running_server, scratch
from tests.support.needs import SHARED
from tests.support.server import TODOBOARD

ZONE = "Asia/Kolkata"
OURS = ("input", "output", "cache_read", "cache_write")
THEIRS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheCreationTokens")
PLACES = {
    "claude": ".claude/projects/samples/{}.jsonl",
    "codex": ".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{}.jsonl",
    "gemini": ".gemini/tmp/samples/chats/session-{}.jsonl",
}

Rows = dict[tuple[str, str], tuple[float, ...]]
"""By day and model: the four counts of tokens, and the cost."""


def lay_out(home: Path) -> None:
    """Put each sample where its agent would have written it."""
    for agent, place in PLACES.items():
        for sample in (SHARED / "samples/public").glob(f"{agent}-*.jsonl"):
            session = re.findall(r'"(?:sessionId|id)":"([0-9a-f-]{36})"', sample.read_text())[0]
            (home / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(sample, home / place.format(session))


def our_rows(home: Path) -> Rows:
    with running_server() as server:
        project = server.project()
        subprocess.run([TODOBOARD, "import"], env=project.client_environment(home), check=True, capture_output=True)
        models = [item["key"] for item in project.get("/api/v1/usage", by="model")["items"] if item["key"]]
        return {
            (day["key"], model): (*(day[name] for name in OURS), day["cost_usd"] or 0)
            for model in models
            for day in project.get("/api/v1/usage", model=model, zone=ZONE)["items"]
        }


def their_rows(home: Path) -> Rows:
    program, environment = peers.installed("agentsview"), peers.agentsview_environment(home)
    subprocess.run([program, "sync"], env=environment, check=True, capture_output=True)
    options = ["--all", "--json", "--breakdown", "--offline", "--no-sync", "--timezone", ZONE]
    printed = subprocess.run([program, "usage", "daily", *options], env=environment, check=True, capture_output=True)
    return {
        (day["date"], each["modelName"]): (*(each[name] for name in THEIRS), each["cost"]["microdollars"] / 1e6)
        for day in json.loads(printed.stdout)["daily"]
        for each in day["modelBreakdowns"]
    }


def line(name: str, row: tuple[float, ...]) -> str:
    return f"  {name:12}" + "".join(f"{count:13,}" for count in row[:-1]) + f"{row[-1]:13.4f}"


def main() -> None:
    with scratch() as home:
        lay_out(home)
        both = {"todoboard": our_rows(home), "agentsview": their_rows(home)}
    print(" " * 14 + "".join(f"{name:>13}" for name in (*OURS, "dollars")))
    keys, same = sorted({key for rows in both.values() for key in rows}), 0
    for key in keys:
        ours, theirs = (rows.get(key, (0,) * 5) for rows in both.values())
        if all(abs(one - other) < 0.001 for one, other in zip(ours, theirs, strict=True)):
            same += 1
        else:
            print(*key, "\n" + line("todoboard", ours), "\n" + line("agentsview", theirs))
    print(f"In all, with {same} of {len(keys)} rows the same")
    for name, rows in both.items():
        print(line(name, tuple(map(sum, zip(*rows.values(), strict=True)))))


if __name__ == "__main__":
    main()
