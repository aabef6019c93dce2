"""How long `todoboard hook` keeps an agent waiting, as a multiple of `python -c "import json"`. The target is 2.

Run `.venv/bin/python -m benchmarks.hook`. The commands take turns, so other load falls on all of them alike.
"""

import json
import resource
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from tests.client.machine import Machine, scratch_machine, todo_write
from tests.support.server import TODOBOARD, Server, free_port

ROUNDS = 60
COLD_ROUNDS = 25
TARGET = 2
BASELINE = [sys.executable, "-c", "import json"]
HOOK = [TODOBOARD, "hook", "claude-code"]


def plan_payload(number: int) -> bytes:
    steps = [(f"Step {step} of the plan", "completed" if step < number % 8 else "pending") for step in range(8)]
    return json.dumps(todo_write("benchmark", f"plan-{number}", *steps)).encode()


def output_payload(number: int) -> bytes:
    """Real source code, full of the words that make redaction compile its patterns."""
    source = (Path(__file__).parents[1] / "todoboard/events/redaction.py").read_text()
    response = {"stdout": (source * 10)[:10_000], "stderr": ""}
    call = {"tool_name": "Bash", "tool_input": {"command": "cat redaction.py"}, "tool_response": response}
    return json.dumps(todo_write("benchmark", f"output-{number}", **call)).encode()


def processor_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command: list[str], machine: Machine, stdin: bytes) -> tuple[float, float]:
    """By the clock, and in processor time, which other load distorts less."""
    started, used = time.perf_counter(), processor_time()
    subprocess.run(command, env=machine.env, cwd=machine.home, input=stdin, capture_output=True, check=True)
    return time.perf_counter() - started, processor_time() - used


def pair(machine: Machine, payload: bytes) -> tuple[float, ...]:
    time.sleep(0.08)  # Agents pause between calls, which is when the sender and the server do their part.
    return timed(BASELINE, machine, b"") + timed(HOOK, machine, payload)


def report(name: str, pairs: list[tuple[float, ...]]) -> float:
    baseline, baseline_processor, hook, hook_processor = map(median, zip(*pairs, strict=True))
    clock = f"{hook * 1000:5.1f} ms against {baseline * 1000:5.1f} ms: {hook / baseline:.2f} times"
    print(f"{name:<37} {clock} ({hook_processor / baseline_processor:.2f} in processor time)")
    return float(hook / baseline)


def main() -> int:
    with ExitStack() as stack:
        folder = Path(tempfile.mkdtemp())
        stack.callback(shutil.rmtree, folder)
        server = Server(folder).start()
        stack.callback(server.stop)
        key = server.project().write_key
        hanging = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        ports = {"up": server.port, "down": free_port(), "hanging": hanging.getsockname()[1]}
        machines = {name: stack.enter_context(scratch_machine(folder / name)) for name in ports}
        for name, machine in machines.items():
            machine.use(f"http://127.0.0.1:{ports[name]}", key).hook("claude-code", plan_payload(0))
        cases = [(f"8 steps, server {name}", machine, plan_payload) for name, machine in machines.items()]
        cases.append(("10 kB of secret-like text, server up", machines["up"], output_payload))

        results: dict[str, list[tuple[float, ...]]] = {}
        for number in range(1, ROUNDS + 1):
            for name, machine, payload in cases:
                results.setdefault(name, []).append(pair(machine, payload(number)))
        for number in range(COLD_ROUNDS):
            machines["down"].stop_senders()
            results.setdefault("8 steps, starting the sender", []).append(pair(machines["down"], plan_payload(number)))
        is_too_slow = max([report(name, pairs) for name, pairs in results.items()]) > TARGET

        machines["up"].output_of("connect", "claude-code", "--remote")  # No target holds for this.
        for event, what in (("PostToolUse", "a hook that only reports"), ("PreToolUse", "a hook that asks the board")):
            payloads = (plan_payload(number).replace(b"PostToolUse", event.encode()) for number in range(COLD_ROUNDS))
            report(f"--remote, {what}", [pair(machines["up"], payload) for payload in payloads])
        return int(is_too_slow)


if __name__ == "__main__":
    sys.exit(main())
