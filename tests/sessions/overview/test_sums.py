"""The totals equal the sum of the sessions, however their events arrive."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.db import transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from sessions.actions.erasure import erase_events, erase_session
from sessions.projections.rebuild import rebuild
from tests.sessions.overview.history import SONNET, ask, ticks_failed_tests
from tests.support.events import labels, message

ZONE = "Asia/Kathmandu"
START = datetime(2026, 3, 12, 17, tzinfo=UTC)
"""Soon before that zone's midnight, and before a change of SONNET's price."""
KINDS = ("input", "output", "cache_read", "cache_write")

names = st.sampled_from(["a", "b", "c"])
moments = st.sampled_from([0, 1, 74, 75, 419, 420, 1600]).map(
    lambda minutes: (START + timedelta(minutes=minutes)).isoformat()
)
models = st.sampled_from([SONNET, "gpt-5.5", "home-made", None])
usages = st.fixed_dictionaries(
    {"model": models, **dict.fromkeys(KINDS, st.sampled_from([0, 7, 150_000]))},
    optional={"cache_write_1h": st.just(5), "service_tier": st.just("priority")},
)


@st.composite
def happenings(draw):
    session, at, kind = draw(names), draw(moments), draw(st.integers(0, 9))
    if kind == 0:
        return [labels(session, at=at, model=draw(models), cwd=f"/src/{session}")]
    if kind == 1:
        return ask(session, at, "npm ci", answered_after=draw(st.sampled_from([None, 30])))
    if kind == 2:
        return ticks_failed_tests(session, at)
    feed = draw(
        st.sampled_from([{"feed": "transcript"}] * 3 + [{"feed": "otlp"}, {"feed": "hook", "yields_to": "transcript"}])
    )
    common = {
        "at": at,
        "agent": draw(st.sampled_from([None, "scout"])),
        "id": f"m{draw(st.integers(0, 10**6))}",
        **feed,
    }
    usage = draw(usages)
    # An older reader's report of the same response lacks the price's details.
    reports = [usage, {name: usage[name] for name in ("model", *KINDS)}][: draw(st.integers(1, 2))]
    return [message(session, "assistant", "Done", usage=each, **common) for each in reports]


def assert_sums(team, usage):
    documents = [team.document(name) for name in team.project.sessions.top_level().values_list("name", flat=True)]
    total = usage(zone=ZONE)[None]
    assert total["sessions"] == len(documents)
    assert Counter({state: total[state] for state in ("failing", "unchecked")}) == Counter(
        each["outcome"]["state"] for each in documents if each["outcome"]["state"] in ("failing", "unchecked")
    )
    for kind in KINDS:
        assert total[kind] == sum(each["usage"][kind] for each in documents)
    listed = team.reader().get("/api/v1/sessions", {"since": "2026-01-01", "zone": ZONE}).json()["items"]
    for each in listed:
        if not each["share"]["unpriced_sessions"]:
            assert (each["share"]["cost_usd"] or 0) == pytest.approx(each["usage"]["cost_usd"] or 0)
        else:
            assert each["usage"]["cost_usd"] is None

    by_day, by_model = usage(zone=ZONE), usage(by="model", zone=ZONE)
    days = {
        record.at.astimezone(ZoneInfo(ZONE)).date().isoformat()
        for session in team.project.sessions.all()
        for record in session.log.by_agents()
    }
    assert by_day.keys() - {None} == days
    for parts, more in ((by_day, True), (by_model, False), ({each["id"]: each["share"] for each in listed}, True)):
        for name in (*KINDS, "cost_usd", *("findings", "waits", "waited_seconds_max") * more):
            added = sum(part[name] or 0 for key, part in parts.items() if key is not None)
            assert added == pytest.approx(total[name] or 0, abs=1e-4), name
    return by_day, by_model


# Shrinking a history takes minutes, and the failing one is short enough to read.
@settings(
    max_examples=15,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(st.lists(happenings(), min_size=4, max_size=12), st.data())
def test_totals_equal_the_sum_of_the_sessions_under_late_repeated_and_erased_events(team, usage, happened, data):
    events = [event for some in happened for event in some]
    waiting = data.draw(st.permutations(events + data.draw(st.lists(st.sampled_from(events), max_size=4))))
    with transaction.atomic():
        while waiting:
            size = data.draw(st.integers(2, 8))
            team.send(*waiting[:size])
            waiting = waiting[size:]
            sessions = list(team.project.sessions.top_level().order_by("name"))
            if sessions and (chance := data.draw(st.integers(0, 9))) > 6:
                session = data.draw(st.sampled_from(sessions))
                if chance == 9:
                    erase_session(session, team.owner)
                else:
                    erase_events(session, [data.draw(st.integers(1, session.log_length))], team.owner)
        delivered = assert_sums(team, usage)
        for session in team.project.sessions.top_level():
            rebuild(session)
        assert (usage(zone=ZONE), usage(by="model", zone=ZONE)) == delivered
        transaction.set_rollback(True)
