"""200 agents, 50 boards and a large import for ten minutes, while the server is killed 20 times.

Agents also edit, test and report, which gives each an outcome, and some ask permission, which a person gives.
A kill would hide a leak, so the agents and boards then go on for half as long again, while its memory is watched.
`python -m benchmarks.soak MINUTES` runs a shorter one, with as many kills a minute.
"""

import asyncio
import random
import sqlite3
import sys
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from statistics import median, quantiles

import httpx

from benchmarks.answering import Person, Prompt
from benchmarks.boards import Board, open_boards
from benchmarks.history import write_history
from benchmarks.load import poster
from benchmarks.measure import memory_mb, report, running_server, scratch
from tests.support.server import TODOBOARD, Server

AGENTS = 200
ASKERS = 10
BOARDS = 50
KILLS_A_MINUTE = 2
IMPORT_MB_A_MINUTE = 60
SECONDS_BETWEEN_CALLS = 5
MEMORY_SAMPLES = 20
SERVER_AWAY = (OSError, asyncio.IncompleteReadError, httpx.TransportError)
WORK: list[dict[str, object]] = [
    {"tool": "Read", "input": {"path": "app.py"}},
    {"tool": "Edit", "input": {"file_path": "app.py", "old_string": "a = 1", "new_string": "a = 2"}},
    {"tool": "Bash", "input": {"command": "pytest -q"}, "output": "12 passed in 1.02s", "exit_code": 0},
    {"tool": "Read", "input": {"path": "test_app.py"}},
]


class Soak:
    def __init__(self, server: Server, minutes: float) -> None:
        self.server, self.project, self.minutes = server, server.project(), minutes
        self.chance = random.Random(0)
        self.over = False
        self.importing = True
        self.acknowledged: set[tuple[str, str]] = set()
        self.delays: dict[bool, list[float]] = {True: [], False: []}
        """From a post to a board's frame, by whether the import was running."""
        self.memory: list[float] = []
        """Every few seconds, once the kills are over."""
        self.kills = 0
        self.person = Person(server)
        self.served: Counter[str] = Counter()
        """How often each prompt's agent was given an answer."""

    async def run(self, history: Path) -> None:
        async with open_boards(self.server, BOARDS) as boards, asyncio.TaskGroup() as tasks:
            for number in range(AGENTS):
                tasks.create_task(self.agent(f"agent-{number}"))
            for number in range(ASKERS):
                tasks.create_task(self.asker(f"asker-{number}"))
            tasks.create_task(self.probe(boards[0]))
            tasks.create_task(self.import_history(history))
            await self.kill_repeatedly()
            await self.watch_memory()
            self.over = True
            arrivals = [board.arrival_of("The very end") for board in boards]
            await self.deliver({"session": "end", "type": "session", "id": "end", "title": "The very end"})
            await asyncio.wait_for(asyncio.gather(*arrivals), 30)

    async def deliver(self, event: dict[str, object]) -> None:
        """Resend until acknowledged, as the client's spool does."""
        for _ in range(600):
            with suppress(*SERVER_AWAY):
                async with poster(self.server.port, self.project.write_key) as http:
                    if await http.post("/api/v1/events", {"events": [event]}) == 200:
                        self.acknowledged.add((str(event["session"]), str(event["id"])))
                        return
            await asyncio.sleep(0.5)
        raise RuntimeError("an event was never acknowledged")

    async def agent(self, name: str) -> None:
        number = 0
        while not self.over:
            await asyncio.sleep(self.chance.uniform(0, 2 * SECONDS_BETWEEN_CALLS))
            todos = [
                {"content": f"Step {step}", "status": "completed" if step < number // 20 else "pending"}
                for step in range(8)
            ]
            call: dict[str, object] = {"type": "tool_call", "call_id": number, "output": "ok"}
            if number % 5:
                call |= WORK[number % 5 - 1]
            else:
                call |= {"tool": "todo_write", "input": {"todos": todos}}
            await self.deliver({"session": name, "id": number, **call})
            if number % 10 == 9:
                reply = {"type": "message", "role": "assistant", "text": "Done. All tests pass."}
                for event in (reply, {"type": "state", "state": "idle"}):
                    await self.deliver({"session": name, "id": f"{event['type']}-{number}", **event})
            number += 1

    async def asker(self, name: str) -> None:
        while not self.over:
            prompt = Prompt(name)
            for event in prompt.events:
                await self.deliver(event)
            with suppress(*SERVER_AWAY):  # The hook steps aside, and the terminal answers.
                await self.get_allowed(prompt)
            await self.deliver({"session": name, "id": prompt.id, "type": "tool_result", "call_id": prompt.id})
            await asyncio.sleep(self.chance.uniform(0, SECONDS_BETWEEN_CALLS))

    async def get_allowed(self, prompt: Prompt) -> None:
        """The agent polls again after its answer, which must bring no second one."""
        [session] = (await asyncio.to_thread(self.project.get, "/api/v1/sessions", session=prompt.session))["items"]

        async def press() -> None:
            await asyncio.sleep(self.chance.uniform(0, SECONDS_BETWEEN_CALLS))
            with suppress(*SERVER_AWAY):
                await self.person.allow(session["id"], prompt.id, prompt.id)

        reply, _ = await asyncio.gather(prompt.poll(self.project, 2 * SECONDS_BETWEEN_CALLS), press())
        self.served[prompt.id] += len(reply["answers"])
        again = await prompt.poll(self.project, 0, ack=[{"id": answer["id"]} for answer in reply["answers"]])
        self.served[prompt.id] += len(again["answers"])

    async def probe(self, board: Board) -> None:
        while not self.over:
            await asyncio.sleep(0.5)
            await board.ready.wait()
            kills, started = self.kills, time.perf_counter()
            arrival = board.arrival_of(title := f"Probe {started}")
            await self.deliver({"session": "probe", "type": "session", "id": title, "title": title})
            delay = await asyncio.wait_for(arrival, 60) - started
            if kills == self.kills:
                self.delays[self.importing].append(delay)

    async def import_history(self, home: Path) -> None:
        environment, quiet = self.project.client_environment(home), asyncio.subprocess.DEVNULL
        for _ in range(500):  # A kill ends it, and the next run resumes.
            process = await asyncio.create_subprocess_exec(
                TODOBOARD, "import", env=environment, stdout=quiet, stderr=quiet
            )
            if await process.wait() == 0:
                self.importing = False
                return
            await asyncio.sleep(1)
        raise RuntimeError("the import never finished")

    async def kill_repeatedly(self) -> None:
        for _ in range(round(self.minutes * KILLS_A_MINUTE)):
            await asyncio.sleep(60 / KILLS_A_MINUTE * self.chance.uniform(0.7, 1.2))
            self.kills += 1
            self.server.kill()
            await asyncio.to_thread(self.server.start)

    async def watch_memory(self) -> None:
        for _ in range(MEMORY_SAMPLES):
            await asyncio.sleep(self.minutes * 30 / MEMORY_SAMPLES)
            self.memory.append(memory_mb(self.server.process.pid))


def main(minutes: float) -> None:
    with scratch() as home, running_server() as server:
        sessions = write_history(home, round(minutes * IMPORT_MB_A_MINUTE))
        soak = Soak(server, minutes)
        asyncio.run(soak.run(home))
        verified = server.run("verify")
        with closing(sqlite3.connect(server.data / "todoboard.sqlite3")) as database:
            events = "FROM board_logevent JOIN board_agentsession s ON s.id = session_id"
            stored = Counter(database.execute(f"SELECT name, source_id {events} WHERE feed = 'api'"))
            [[imported]] = database.execute(f"SELECT count(DISTINCT name) {events} WHERE feed = 'transcript'")
            answers = dict(database.execute("SELECT request_id, result FROM board_answer"))
            agents = "FROM board_agentsession WHERE name LIKE 'agent-%'"
            outcomes = Counter(state for [state] in database.execute(f"SELECT outcome_state {agents}"))
    once = sum(stored[event] == 1 for event in soak.acknowledged)
    report(
        f"events stored once after {soak.kills} kills",
        str(once),
        f"{len(soak.acknowledged)} acknowledged",
        once / len(soak.acknowledged),
        at_least=1,
    )
    served = +soak.served
    sound = sum(times == 1 and name in answers for name, times in served.items())
    report("answers logged and served once", str(sound), f"{len(served)} served", sound / len(served), at_least=1)
    delivered = [name for name, result in answers.items() if result == "delivered"]
    true = sum(name in served for name in delivered)
    report(
        "answers that agents got", str(true), f"{len(delivered)} called delivered", true / len(delivered), at_least=1
    )
    print("     outcomes:", *(f"{count} {state}" for state, count in outcomes.most_common()))
    report("sessions imported", str(imported), f"{sessions} on disk", imported / sessions, at_least=1)
    print(f"{'MISS' if verified.returncode else 'met '} chains: {verified.stdout.strip()}")
    for importing, delays in soak.delays.items():
        if len(delays) > 1:
            figures = (
                f"median {median(delays) * 1000:.0f} ms, 95th percentile {quantiles(delays, n=20)[-1] * 1000:.0f} ms"
            )
            print(f"     post to frame {'during' if importing else 'after'} the import: {figures}")
    halfway, last = soak.memory[MEMORY_SAMPLES // 2 - 1], soak.memory[-1]
    report("memory at the end", f"{last:.0f} MB", f"{halfway:.0f} MB halfway", last / halfway, at_most=1.05)
    print("     MB since the last kill:", *(f"{megabytes:.0f}" for megabytes in soak.memory))


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 10)
