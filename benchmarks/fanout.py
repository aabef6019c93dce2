"""From starting a POST to the frame on open boards, beside that POST's own round trip."""

import asyncio
import time
from statistics import median

from benchmarks.boards import open_boards
from benchmarks.load import poster, progress
from benchmarks.measure import report, running_server
from tests.support.server import Server

ROUNDS = 60
TARGETS = {1: 1.5, 100: 5}


async def latency(server: Server, key: str, count: int) -> None:
    round_trips, delays = [], []
    async with open_boards(server, count) as boards, poster(server.port, key) as http:
        for number in range(ROUNDS):
            await asyncio.sleep(0.05)
            title = f"Update {count}/{number}."
            arrivals = [board.arrival_of(title) for board in boards]
            started = time.perf_counter()
            await http.post("/api/v1/todo_write", {**progress(f"boards-{count}", number), "title": title})
            round_trips.append(time.perf_counter() - started)
            delays += [arrival - started for arrival in await asyncio.wait_for(asyncio.gather(*arrivals), 30)]
    frame, post = median(delays), median(round_trips)
    figures = f"{frame * 1000:.1f} ms", f"the POST's {post * 1000:.1f} ms"
    report(f"frame on {count} open boards", *figures, frame / post, at_most=TARGETS[count])


async def burst(server: Server, key: str, count: int) -> None:
    async with open_boards(server, count) as boards, poster(server.port, key) as http:
        arrivals = [board.arrival_of("Burst 99.") for board in boards]
        for number in range(100):
            await http.post(
                "/api/v1/todo_write", {**progress("burst", number % 6), "id": number, "title": f"Burst {number}."}
            )
        arrived, _ = await asyncio.wait(arrivals, timeout=30)
    report(
        "boards on the last state after 100 quick writes",
        str(len(arrived)),
        f"{count} open",
        len(arrived) / count,
        at_least=1,
    )


def main() -> None:
    with running_server() as server:
        key = server.project().write_key
        for count in TARGETS:
            asyncio.run(latency(server, key, count))
        asyncio.run(burst(server, key, 500))


if __name__ == "__main__":
    main()
