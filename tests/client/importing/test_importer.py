import json
import os
import threading

import pytest

from tests.client.stand_in import accept, stand_in
from todoboard.client.connection import Connection
from todoboard.client.delivery import Delivery
from todoboard.client.importing import importer
from todoboard.client.importing.importer import import_files


def transcript(folder, name, *, written_at, lines=2):
    path = folder / f"{name}.jsonl"
    prompt = {"type": "user", "sessionId": name, "timestamp": "2025-01-01T00:00:00Z"}
    records = ({**prompt, "uuid": f"u{n}", "message": {"role": "user", "content": f"Do {n}"}} for n in range(lines))
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    os.utime(path, (written_at, written_at))
    return path


def run(server, files):
    """The sessions in each request that had events."""
    problems = []
    tally = import_files(Connection(server.url, "key"), files, problems.append, lambda path, share: None)
    requests = [request["events"] for request in server.requests if request["events"]]
    return [list(dict.fromkeys(event["session"] for event in events)) for events in requests], tally, problems


@pytest.fixture
def files(tmp_path):
    return [transcript(tmp_path, name, written_at=at) for name, at in (("b", 2), ("a", 1), ("c", 3))]


def test_small_sessions_go_whole_in_one_request_and_newest_first(files):
    with stand_in() as server:
        requests, tally, _ = run(server, files)
        assert (requests, tally.formats.total(), tally.stored) == ([["c", "b", "a"]], 3, len(server.stored))
        assert run(server, files)[1].unchanged == 3


def test_a_session_that_is_too_long_for_one_request_follows_in_small_ones(tmp_path):
    with stand_in() as server:
        run(server, [transcript(tmp_path, "long", written_at=1, lines=6000)])
    first, *rest = (len(request["events"]) for request in server.requests if request["events"])
    assert first > 3000
    assert max(rest) == 500
    assert len({event["id"] for _, event in server.stored if event["type"] == "message"}) == 6000


def test_a_refused_event_is_reported_with_its_own_file(files):
    def refuse_the_last(events):
        rejected = [{"index": len(events) - 1, "error": "no"}] if events else []
        return 200, {"accepted": 0, "duplicates": 0, "rejected": rejected}, {}

    with stand_in(refuse_the_last) as server:
        [problem] = run(server, files)[2]
    assert problem.path.name == "a.jsonl"


def test_an_import_that_takes_a_while_reports_its_progress_to_the_end(files, monkeypatch):
    reports, has_reported = [], threading.Event()

    def hold_the_oldest(events):
        assert not events or events[0]["session"] != "a" or has_reported.wait(30)
        return accept(events)

    monkeypatch.setattr(importer, "_GROUP_BYTES", 1)
    monkeypatch.setattr(importer, "_SECONDS_BETWEEN_REPORTS", 0.01)
    monkeypatch.setattr(Delivery, "report_import", lambda self, *counts: (reports.append(counts), has_reported.set()))
    with stand_in(hold_the_oldest) as server:
        run(server, files)
    assert (reports[0] < (3, 3), reports[-1]) == (True, (3, 3))
