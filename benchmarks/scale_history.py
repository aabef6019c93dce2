"""A made-up history for `benchmarks.scale`. Session 0 is the newest, so a longer history only reaches further back."""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import accumulate
from typing import Any

from tests.support.events import todos

EVENTS_EACH = 100
RARE_PATH = "src/billing/proration.py"
COMMON_WORD = "the"

_RUNNING = 20
_BETWEEN_SESSIONS = timedelta(minutes=30)
_WITH_THE_RARE_PATH = (40, 55, 70, 85, 99)
_STEPS = ("Read the code", "Change the {} module", "Update the docs", "Run the tests")
_CALLS_A_STEP = 10
_MODELS = ("claude-sonnet-4-6", "claude-opus-4-6", "claude-haiku-4-5")
_WORDS = [COMMON_WORD, *(f"word{rank}" for rank in range(20_000))]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))

Event = dict[str, Any]


def session_events(number: int, now: datetime) -> list[Event]:
    is_running = number < _RUNNING
    end = now if is_running else now - _BETWEEN_SESSIONS * (number - _RUNNING + 1)
    events = [*_story(number), {"type": "state", "state": "working" if is_running else "ended"}]
    assert len(events) == EVENTS_EACH
    return [
        {
            "session": f"session-{number}",
            "at": (end - timedelta(seconds=5 * (EVENTS_EACH - place))).isoformat(),
            **event,
        }
        for place, event in enumerate(events)
    ]


def _story(number: int) -> Iterator[Event]:
    dice = random.Random(number)

    def prose(length: int) -> str:
        return " ".join(dice.choices(_WORDS, cum_weights=_ZIPF, k=length))

    labels = {"cwd": f"/src/repo-{number % 7}", "branch": f"change-{number}", "user": f"person-{number % 5}"}
    yield {"type": "session", "title": prose(5), "source": "claude-code", **labels}
    yield {"type": "message", "role": "user", "text": prose(30)}
    steps = [step.format(prose(1)) for step in _STEPS]
    for done in range(len(steps) + 1):
        marked = (f"x {step}" if at < done else f"> {step}" if at == done else step for at, step in enumerate(steps))
        arguments = {"todos": todos(*marked)}
        yield {"type": "tool_call", "call_id": f"plan-{done}", "tool": "TodoWrite", "input": arguments, "output": "ok"}
        if done < len(steps):
            for turn in range(_CALLS_A_STEP):
                tool, command, result = _call(number, done, turn, f"src/{prose(1)}/{prose(1)}.py", prose(40))
                yield {"type": "tool_call", "call_id": f"{done}-{turn}", "tool": tool, "input": command}
                yield {"type": "tool_result", "call_id": f"{done}-{turn}", **result}
            for reply in range(3):
                if (done, reply) == (1, 0):
                    yield {"type": "state", "state": "waiting", "kind": "permission", "reason": "npm ci"}
                else:
                    usage = {
                        "model": _MODELS[number % 3],
                        "output": dice.randrange(900),
                        "cache_read": 9000 * (done + 2),
                    }
                    yield {"type": "message", "role": "assistant", "text": prose(25), "usage": usage}


def _call(number: int, step: int, turn: int, path: str, output: str) -> tuple[str, Event, Event]:
    if (step, turn) == (len(_STEPS) - 1, _CALLS_A_STEP - 1):
        # One session in ten ticks its tests after they failed.
        failed = number % 10 == 3
        return (
            "Bash",
            {"command": "pytest"},
            {"output": "FAILED a.py::test_b\n1 failed" if failed else "9 passed", "exit_code": int(failed)},
        )
    if (step, turn) == (1, 0) and number in _WITH_THE_RARE_PATH:
        return "Bash", {"command": f"sed -i s/floor/round/ {RARE_PATH}"}, {"output": "", "exit_code": 0}
    return "Edit" if step in (1, 2) and turn % 2 else "Read", {"file_path": path}, {"output": output}
