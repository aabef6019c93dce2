import asyncio

import pytest
from asgiref.sync import async_to_sync
from django.utils import timezone

from sessions import signals
from sessions.ingest.writer import Writer
from sessions.jobs.rebuilding import rebuild_outdated_sessions
from sessions.models import ApiKey
from sessions.problems import Problem
from tests.sessions.projections.faults import break_projection_of
from tests.support.events import labels, plan

pytestmark = pytest.mark.django_db(transaction=True)


@async_to_sync
async def write_together(writer, *submissions):
    with writer._changed:  # Holds the thread back until all are queued.
        writes = [asyncio.ensure_future(writer.write(submission)) for submission in submissions]
        await asyncio.sleep(0)
    return await asyncio.gather(*writes, return_exceptions=True)


def test_requests_that_wait_together_share_one_commit(team, monkeypatch):
    commits = []
    monkeypatch.setattr(signals, "_send_on_commit", commits.append)
    receipts = write_together(Writer(), *(team.submission(plan(name, "A")) for name in "abc"))
    assert [receipt.accepted for receipt in receipts] == [1, 1, 1]
    assert [len(changes.session_ids) for changes in commits if changes.session_ids] == [3]


def test_a_full_queue_answers_503_with_retry_after(team):
    *taken, refusal = write_together(Writer(max_waiting=2), *(team.submission(labels(name)) for name in "abc"))
    assert [receipt.accepted for receipt in taken] == [1, 1]
    assert (refusal.status, refusal.headers) == (503, {"Retry-After": "1"})


def test_a_key_revoked_a_moment_ago_writes_nothing(team):
    submission = team.submission(labels("s"))
    ApiKey.objects.update(revoked_at=timezone.now())
    [refusal] = write_together(Writer(), submission)
    assert isinstance(refusal, Problem)
    assert refusal.status == 401
    assert not team.project.sessions.exists()


def test_a_fault_in_a_projection_loses_no_event_and_spares_other_requests(team, monkeypatch):
    with monkeypatch.context() as patch:
        break_projection_of("unlucky", patch)
        receipts = write_together(Writer(), team.submission(plan("unlucky", "A")), team.submission(plan("fine", "B")))
    assert [receipt.accepted for receipt in receipts] == [1, 1]
    assert (team.session("unlucky").plan.revision, team.session("fine").plan.revision) == (0, 1)
    rebuild_outdated_sessions()
    assert team.session("unlucky").plan.todos[0].content == "A"
