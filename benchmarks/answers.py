"""The time from a press on Allow to the agent going on, and the board beside 500 hooks that wait for an answer.

The agent is the real client. The baseline for a press is a comment, which is the least that a form can log.
The board is measured twice with the same 500 waiting sessions: before their hooks poll, and while they do.
`python -m benchmarks.answers HOOKS SECONDS` runs a smaller one.
"""

import asyncio
import sys
import time
from statistics import median, quantiles

from benchmarks.answering import POLL_SECONDS, Person, Prompt
from benchmarks.boards import Board, open_boards
from benchmarks.measure import cpu_seconds, memory_mb, report, running_server
from tests.support.server import Project
from todoboard.client.connection import Connection
from todoboard.client.remote.channel import Channel
from todoboard.client.remote.request import Answer, Request

PRESSES = 30
TARGET_SECONDS = 0.5
PROBES_A_PAGE = 20
BOARD_LIMITS = {"post to frame": 1.25, "loading the board": 1.5}
"""With hooks, each of the page's 300 rows also has its request and its buttons to draw."""


def ask(channel: Channel, request: Request) -> tuple[Answer | None, float]:
    return channel.ask(request), time.perf_counter()


async def time_presses(project: Project, person: Person, board: Board, setting: str) -> None:
    channel = Channel(Connection(project.server.url, project.write_key), "pressed", who=lambda: "me")
    presses, comments = [], []
    for _ in range(PRESSES):
        prompt = Prompt("pressed")
        request = Request("permission", "Bash", {"command": prompt.command}, ["allow", "deny"])
        offered = board.arrival_of(request.digest)
        await asyncio.to_thread(project.send, *prompt.events)
        session_id = (await asyncio.to_thread(project.get, "/api/v1/sessions", session="pressed"))["items"][0]["id"]
        asking = asyncio.create_task(asyncio.to_thread(ask, channel, request))
        await asyncio.wait_for(offered, 30)
        await asyncio.sleep(0.15)  # Nobody presses before the long poll is open.
        started = time.perf_counter()
        assert await person.allow(session_id, request.id, request.digest)
        answer, heard_at = await asking
        assert answer
        presses.append(heard_at - started)
        await asyncio.to_thread(channel.acknowledge, [answer])
        await asyncio.sleep(0.1)
        started = time.perf_counter()
        assert await person.send(f"/sessions/{session_id}/review/comment", text="Why?")
        comments.append(time.perf_counter() - started)
    work, press, comment = f"press to agent, {setting}", median(presses), median(comments)
    figures = f"{_ms(press)} (95th percentile {_ms(quantiles(presses, n=20)[-1])})"
    report(work, figures, "the 500 ms allowed", press / TARGET_SECONDS, at_most=1)
    report(work, _ms(press), f"a comment's {_ms(comment)}", press / comment, at_most=3)


async def time_board(project: Project, person: Person, board: Board, seconds: float) -> tuple[float, float]:
    """The median seconds from a post to its frame, and to load the page."""
    frames, pages, deadline = [], [], time.monotonic() + seconds
    while time.monotonic() < deadline:
        for _ in range(PROBES_A_PAGE):
            await asyncio.sleep(0.1)
            arrival = board.arrival_of(title := f"Probe {(started := time.perf_counter())}")
            await asyncio.to_thread(project.send, {"session": "probe", "type": "session", "title": title})
            frames.append(await asyncio.wait_for(arrival, 30) - started)
        started = time.perf_counter()
        await person.load_board()
        pages.append(time.perf_counter() - started)
    return median(frames), median(pages)


async def hook(project: Project, prompt: Prompt, first_wait: float) -> None:
    """The first polls are of different lengths, so that the renewals are spread as real ones are."""
    reply = await prompt.poll(project, first_wait)
    while reply["open"]:
        reply = await prompt.poll(project)
    raise RuntimeError("a prompt was closed")


async def measure(project: Project, count: int, seconds: float) -> None:
    server, person = project.server, Person(project.server)
    async with open_boards(server, 1) as [board], asyncio.TaskGroup() as tasks:
        await time_presses(project, person, board, "alone")
        prompts = [Prompt(f"waiting-{number}") for number in range(count)]
        await asyncio.to_thread(project.send, *(event for prompt in prompts for event in prompt.events))
        without = await time_board(project, person, board, seconds)
        megabytes, hooks = memory_mb(server.process.pid), []
        for number, prompt in enumerate(prompts, 1):
            offered = board.arrival_of(f"digest={prompt.id}")
            hooks.append(tasks.create_task(hook(project, prompt, POLL_SECONDS * number / count)))
            await asyncio.wait_for(offered, 30)
        megabytes = memory_mb(server.process.pid) - megabytes
        beside = await time_board(project, person, board, seconds)
        for (work, limit), ours, theirs in zip(BOARD_LIMITS.items(), beside, without, strict=True):
            report(f"{work}, with {count} hooks", _ms(ours), f"{_ms(theirs)} with none", ours / theirs, at_most=limit)
        await time_presses(project, person, board, f"with {count} hooks")
        before = cpu_seconds(server.process.pid)
        await asyncio.sleep(seconds / 2)
        share = (cpu_seconds(server.process.pid) - before) / (seconds / 2)
        print(f"     at rest with {count} hooks: {share:.0%} of a core, and {megabytes:.0f} MB more")
        for task in hooks:
            task.cancel()


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms"


def main(hooks: int = 500, seconds: int = POLL_SECONDS) -> None:
    with running_server() as server:
        asyncio.run(measure(server.project(), hooks, seconds))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
