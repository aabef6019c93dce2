import asyncio
import gzip

import pytest

from sessions.ingest import allowance, router
from sessions.ingest.allowance import Allowance
from sessions.ingest.http import Reply
from sessions.problems import Problem
from todoboard.events.limits import MIB
from todoboard.server.spooling import SPOOLED_BODY, reading_spooled_bodies


def most_in_work(bodies, tmp_path, monkeypatch):
    """Post them all at once. Returns the most bytes that were in work together, and the order of their sizes."""
    in_work, most, order = [], [0], []

    async def handle(request):
        in_work.append(size := await request.parse(len))
        most.append(sum(in_work))
        order.append(size)
        for _ in range(20):
            await asyncio.to_thread(int)
        in_work.remove(size)
        return Reply(b"")

    async def post(number, body):
        scope = {"path": "/x", "method": "POST", "headers": [(b"host", b"localhost")]}
        if len(body) > MIB // 4:
            (file := (tmp_path / str(number)).open("w+b")).write(body)
            scope, body = scope | {SPOOLED_BODY: file, router.BODY_SIZE: len(body)}, b""
        (inbox := asyncio.Queue()).put_nowait({"type": "http.request", "body": body})
        await application(scope, inbox.get, asyncio.Queue().put)

    async def post_all():
        await asyncio.gather(*(post(*each) for each in enumerate(bodies)))

    monkeypatch.setattr(router, "ROUTES", [router.Route("/x", handle)])
    monkeypatch.setattr(router, "_BYTES_IN_FLIGHT", 5 * MIB)
    routes = router.WriteRouter(None)
    routes.known_keys[""] = object()
    application = reading_spooled_bodies(routes)
    asyncio.run(post_all())
    return max(most), order


def test_large_bodies_take_turns_and_a_small_one_goes_ahead(tmp_path, monkeypatch):
    most, order = most_in_work([b"x" * 2 * MIB] * 6 + [b"small"], tmp_path, monkeypatch)
    assert most <= 4 * MIB + 5
    assert sorted(order[:3]) == [5, 2 * MIB, 2 * MIB]
    assert len(order) == 7


def test_bodies_that_inflate_a_lot_go_one_at_a_time(tmp_path, monkeypatch):
    assert most_in_work([gzip.compress(b"x" * MIB)] * 4, tmp_path, monkeypatch) == (MIB, [MIB] * 4)


def test_too_many_waiting_are_turned_away_and_one_that_gives_up_keeps_nothing(monkeypatch):
    monkeypatch.setattr(allowance, "_MAX_WAITING_BYTES", 15)

    async def scenario():
        shared = Allowance(10)

        async def use():
            async with shared.share(10):
                return "served"

        async with shared.share(10):
            waiting = asyncio.create_task(use())
            await asyncio.sleep(0)
            with pytest.raises(Problem, match="Too many large requests"):
                await use()
            waiting.cancel()
            await asyncio.wait([waiting])
        return await use()

    assert asyncio.run(scenario()) == "served"
