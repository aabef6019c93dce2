"""A call that a person refused, in each agent's words."""

import pytest

from sessions.projections.rebuild import rebuild
from tests.support.events import ago, call
from tests.waits.agents import REFUSAL

SAID = f"{REFUSAL} To tell you how to proceed, the user said:\nUse pnpm"
OPENCODE = "The user rejected permission to use this specific tool call"


def recorded(team):
    session = team.session("s")
    page = team.client_of(team.viewer).get(session.get_absolute_url()).context["page"]
    said = [item.text for item in page.outline if hasattr(item, "message")]
    return session.calls.get().outcome, said


@pytest.mark.parametrize(
    ("output", "fields", "expected"),
    [
        (REFUSAL, {}, ("refused", [])),
        (SAID + "\n<system-reminder>Mind</system-reminder>", {}, ("refused", ["Use pnpm"])),
        (f"{REFUSAL} The user provided the following reason for the rejection:  No", {}, ("refused", ["No"])),
        (f"{OPENCODE} with the following feedback: Not now", {}, ("refused", ["Not now"])),
        ('exec_command failed: CreateProcess { message: "Rejected(\\"rejected by user\\")" }', {}, ("refused", [])),
        ("Wall time: 9.0 seconds\naborted by user", {"is_error": None}, ("refused", [])),
        ("[Operation Cancelled] Reason: User denied execution.", {}, ("refused", [])),
        ("Tool shell was not approved.", {}, ("refused", [])),
        ("Too risky", {"refused": True, "is_error": None}, ("refused", ["Too risky"])),
        ("patch rejected: read-only sandbox; rejected by user approval settings", {}, ("failed", [])),
        ("The user (ana) denied this from todoboard.", {}, ("refused", [])),
        ("Blocked by a hook: The user stopped this turn from todoboard.", {}, ("refused", [])),
        (
            "Tool execution blocked: The user has answered from todoboard, so do not ask again:\nWhich? A",
            {},
            ("ok", []),
        ),
        (SAID, {"exit_code": 1}, ("failed", [])),
        (SAID, {"is_error": False}, ("ok", [])),
    ],
)
def test_a_refusal_is_recorded_as_one_with_the_persons_words(team, output, fields, expected):
    team.send(call("s", "Bash", {"command": "npm ci"}, output, **{"is_error": True, **fields}))
    assert recorded(team) == expected


def test_the_words_show_once_however_many_feeds_report_them(team):
    for feed, seconds in (("hook", 1), ("transcript", 2)):
        team.send(call("s", "Bash", "npm ci", SAID, is_error=True, call_id="c", feed=feed, at=ago(seconds=seconds)))
    assert recorded(team) == ("refused", ["Use pnpm"])
    rebuild(team.session("s"))
    assert recorded(team) == ("refused", ["Use pnpm"])
