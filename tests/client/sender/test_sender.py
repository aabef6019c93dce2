import json
import os
import shutil
import signal
import socket
import threading
from pathlib import Path

import pytest

from tests.client.machine import is_free
from tests.client.stand_in import accept, stand_in
from tests.support.server import eventually, free_port
from todoboard.client import local_server, settings, waking
from todoboard.client.connection import Connection
from todoboard.client.locking import is_locked
from todoboard.client.sender.head_start import send_first_records
from todoboard.client.sender.loop import Sender
from todoboard.client.sender.status import Status
from todoboard.client.spool import Spool

pytestmark = pytest.mark.usefixtures("machine")


def spool_with(url, count, key="key"):
    spool = Spool.of(Connection(url, key))
    for number in range(count):
        spool.append([{"session": "s", "type": "state", "state": "working", "id": str(number)}])
    return spool


def stored_ids(server):
    return [int(event["id"]) for _, event in server.stored]


def write_prompt(path, text, cwd="/work"):
    line = {"type": "user", "uuid": text, "sessionId": "s", "cwd": cwd, "message": {"role": "user", "content": text}}
    with path.open("a") as file:
        file.write(json.dumps({**line, "parentUuid": None, "timestamp": "2026-01-01T00:00:00Z"}) + "\n")


def texts(server):
    return [event["text"] for _, event in server.stored if event["type"] == "message"]


def test_records_arrive_in_order_through_failures_and_the_sender_exits_when_idle():
    failures = [500, 503, 401]
    with stand_in(lambda events: (failures.pop(0), {}, {"Retry-After": "0"}) if failures else accept(events)) as server:
        spool = spool_with(server.url, 450)
        Sender(spool, idle_seconds=2).run()

    assert (stored_ids(server), spool.records()) == (list(range(450)), [])


def test_a_rejected_event_and_a_damaged_record_block_nothing(project):
    spool = Spool.of(Connection(project.server.url, project.write_key))
    Path(spool.path(spool.append([]))).write_text('{"events": [{"ses')
    spool.append([{"session": "blocked", "type": "nonsense"}])
    spool.append([{"session": "blocked", "type": "state", "state": "idle"}])

    Sender(spool, idle_seconds=0.1).run()

    assert (project.session("blocked")["state"], spool.records(), Status.load(spool).rejected) == ("idle", [], 1)


def test_a_full_spool_drops_its_oldest_records_and_says_so():
    failures = [500]
    with stand_in(lambda events: (failures.pop(), {}, {}) if failures else accept(events)) as server:
        spool = spool_with(server.url, 10)
        Sender(spool, idle_seconds=0.1, max_bytes=3 * 4096).run()

    assert (stored_ids(server), Status.load(spool).dropped) == ([7, 8, 9], 7)


def test_a_sender_killed_in_mid_request_loses_nothing():
    port = free_port()
    spool = spool_with(f"http://127.0.0.1:{port}", 3)
    with socket.create_server(("127.0.0.1", port)) as hanging:
        waking.wake_sender(spool)
        hanging.settimeout(30)
        with hanging.accept()[0]:
            os.kill(waking._children[-1], signal.SIGKILL)
            eventually(lambda: not is_locked(spool.lock_path))

    with stand_in(port=port) as server:
        waking.wake_sender(spool)
        eventually(lambda: stored_ids(server) == [0, 1, 2], seconds=30)


def test_there_is_one_sender_and_it_exits_with_its_folder_even_in_mid_request():
    with socket.create_server(("127.0.0.1", 0)) as hanging:
        spool = spool_with(f"http://127.0.0.1:{hanging.getsockname()[1]}", 1)
        waking.wake_sender(spool)
        started = list(waking._children)
        waking.wake_sender(spool)
        assert waking._children == started
        hanging.settimeout(30)
        with hanging.accept()[0], open(spool.lock_path) as lock:
            shutil.rmtree(spool.folder)
            eventually(lambda: is_free(lock), seconds=10)

    assert not os.path.exists(spool.folder)


def test_the_head_start_spares_the_loop_only_what_the_server_plainly_stored():
    rejecting = 200, {"accepted": 1, "duplicates": 0, "rejected": [{"index": 1, "error": "no"}]}, {}
    for answer, sent in ((accept, 2), (lambda events: rejecting, 0), (lambda events: (503, {}, {}), 0)):
        with stand_in(answer) as server:
            spool = spool_with(server.url, 2)
            assert len(send_first_records(spool)) == sent
            assert (len(server.requests), len(spool.records())) == (1, 2)


def test_a_backlog_for_an_old_key_goes_out_under_that_key():
    with stand_in() as server:
        spool_with(server.url, 1, key="old")
        waking.wake_sender(spool_with(server.url, 2, key="new"))
        eventually(lambda: len(server.stored) == 3, seconds=30)

    assert sorted((key, event["id"]) for key, event in server.stored) == [("new", "0"), ("new", "1"), ("old", "0")]


def test_a_local_server_is_followed_to_its_new_port(tmp_path):
    spool = spool_with(f"http://127.0.0.1:{free_port()}", 1)
    with stand_in() as server:
        local_server.save(str(tmp_path / "data"), server.url, "key")
        Sender(spool, idle_seconds=0.1).run()

    assert stored_ids(server) == [0]


def test_a_transcript_is_followed_as_it_grows_under_the_latest_privacy_choice(tmp_path):
    transcript = tmp_path / "s.jsonl"
    with stand_in() as server:
        spool = spool_with(server.url, 0)
        spool.follow(str(transcript), "claude-code", "/work")
        sender = threading.Thread(target=Sender(spool, idle_seconds=3).run)
        sender.start()
        write_prompt(transcript, "first")
        eventually(lambda: texts(server) == ["first"])
        settings.save({"content": False})
        write_prompt(transcript, "second")
        sender.join()

    assert set(texts(server)[1:]) == {""}


def test_a_transcript_from_outside_the_chosen_folders_stays_here(tmp_path):
    settings.save({"folders": ["/work"]})
    with stand_in() as server:
        spool = spool_with(server.url, 0)
        for name in ("work", "diary"):
            write_prompt(tmp_path / f"{name}.jsonl", name, cwd=f"/{name}")
            spool.follow(str(tmp_path / f"{name}.jsonl"), "claude-code", "/work")
        Sender(spool, idle_seconds=0.3).run()

    assert texts(server) == ["work"]
