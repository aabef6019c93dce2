"""Audits a recorded session from its hooks, its transcript or both, as the server would."""

import json

from tests.waits.agents import checked, hook_events


def records_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def waits_in(agent, payloads):
    """The wait that shows after each payload, without repeats. None stands for no wait."""
    shown = []
    for length in range(1, len(payloads) + 1):
        waiting = checked(hook_events(agent, *payloads[:length])).waiting
        now = waiting and (waiting.kind, waiting.reason)
        shown += [now] if [now] != shown[-1:] else []
    return shown
