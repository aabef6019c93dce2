import json
from collections import defaultdict
from pathlib import Path

from todoboard.events.calls import merge_call
from todoboard.events.types import CallEvent, parse_event
from todoboard.sources.hooks import translate

NOON = 1_800_000_000_000_000


def recorded(agent):
    """What the real agent gave its hooks in one session."""
    return [json.loads(line) for line in (Path(__file__).parent / f"payloads/{agent}.jsonl").read_bytes().splitlines()]


def events_of(agent, *payloads, start=NOON):
    reports = (
        translate(agent, {"session_id": "s", **payload}, start + second * 10**6, {})
        for second, payload in enumerate(payloads)
    )
    return [parse_event(event) for report in reports for event in report.events]


def calls_in(events, agent=None):
    grouped = defaultdict(list)
    for event in events:
        if isinstance(event, CallEvent) and event.agent == agent:
            grouped[event.call_id].append(event)
    return [merge_call(group) for group in grouped.values()]


def states_in(events):
    return [(event.state, event.kind, event.reason) for event in events if event.type == "state"]
