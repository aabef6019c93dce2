import re
from datetime import UTC, datetime
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.events import call, labels, message, plan, state
from tests.support.stories import USAGE, timed


def edit(name, path="/srv/web/cart.py", **fields):
    return call(name, "Edit", {"file_path": path, "old_string": "a", "new_string": "b\nc"}, "Edited.", **fields)


def pytest_run(name, output="12 passed in 1.0s", **fields):
    return call(name, "Bash", {"command": "pytest -q"}, output, exit_code=int("failed" in output), **fields)


def text_of(team, path, pattern):
    markup = re.search(pattern, team.client_of(team.viewer).get(path).text, re.DOTALL)[0]
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def card(team):
    return text_of(team, "/", r"<article.*?</article>")


def panel(team, name="s"):
    return text_of(team, team.session(name).get_absolute_url(), r'<details class="panel outcome".*?<div class="side"')


def test_the_panel_tells_what_was_asked_checked_and_changed(team):
    prompts = [message("s", "user", f"Wish **{number}**") for number in range(1, 7)]
    work = [edit("s"), pytest_run("s", agent="helper", call_id="run"), edit("s"), edit("s")]
    events = [labels("s", cwd="/srv/web"), *prompts, *work, message("s", "assistant", "It is capped.")]
    team.send(*timed(events, end=datetime(2020, 4, 6, 12, tzinfo=UTC)))  # Within one day, so no time has a date.
    text = re.sub(r"\d\d:\d\d ", "", panel(team))
    assert text.startswith("Unchecked 2 edits since the tests last passed. In cart.py .")
    assert "Asked Wish 1 2 more prompts Wish 4 Wish 5 Wish 6 Last reply It is capped." in text
    assert "Checks pytest -q 12 passed · 2 edits since Changed cart.py +6 −3" in text
    page = team.client_of(team.viewer).get(team.session("s").get_absolute_url()).text
    assert f'href="{team.session("s", "helper").url_at(call="run")}"' in page


def test_a_prompt_names_its_day_unless_the_session_began_on_it(team):
    times = ["2020-04-06T12:00:00Z", "2020-04-06T12:05:00Z", "2020-04-09T12:00:00Z", "2021-04-06T12:00:00Z"]
    team.send(*(message("s", "user", "Go on", at=at) for at in times))
    shown = ["12:00", "12:05", "9 Apr, 12:00", "6 Apr 2021, 12:00"]
    assert "Asked " + " ".join(f"{time} Go on" for time in shown) in panel(team)
    conversation = text_of(team, team.session("s").get_absolute_url(), r'<article class="message.*</article>')
    assert re.findall(r"Prompt (.*?\d\d:\d\d)", conversation) == shown


def test_prose_is_listed_but_is_not_code(team):
    team.send(edit("s", "README.md"))
    assert re.match(r"No code changed .* Changed README\.md", panel(team))


def test_a_card_with_no_plan_shows_the_outcome_once_there_is_one(team):
    team.send(message("s", "user", "Fix it"), call("s", "Read", {"file_path": "cart.py"}))
    assert "No plan yet" in card(team)
    team.send(edit("s"))
    assert "No plan" not in card(team)
    assert "Unchecked 1 edit to code, and no check was run" in card(team)
    team.send(pytest_run("s"), message("s", "assistant", "## Done\nThe **cart** adds up."), state("s", "idle"))
    assert "Checked Done · The cart adds up. 12 passed after the last edit 1 file +2 −1" in card(team)


def test_a_card_says_that_a_check_is_running(team):
    team.send(edit("s"), call("s", "Bash", {"command": "pytest -q"}, None))
    assert "Checking pytest -q" in card(team)


def test_a_card_keeps_its_plan_above_the_outcome(team):
    team.send(plan("s", "> Fix the cart", "Tidy"), edit("s"), pytest_run("s", "2 failed, 3 passed in 1.0s"))
    assert re.search("Fix the cart .*Tidy .*Failing 2 failed in the last run of pytest -q", card(team))


@pytest.mark.parametrize(("outcome", "expected"), [("checked", "a"), ("unchecked", "b"), ("cannot_tell", "c")])
def test_the_list_and_the_api_filter_by_outcome(team, outcome, expected):
    team.send(edit("a"), pytest_run("a"), edit("b"), plan("c", "> Think"))
    (found,) = team.reader().get(f"/api/v1/sessions?outcome={outcome}").json()["items"]
    assert (found["session"], found["outcome"]) == (expected, {"state": outcome})
    page = team.client_of(team.viewer).get(f"/sessions?outcome={outcome}").text
    assert [name for name in "abc" if str(team.session(name).uid) in page] == [expected]
    assert f">{outcome.replace('_', ' ').capitalize()}</span>" in page


def test_usage_counts_subagents_and_an_unknown_price_gives_no_cost(team):
    team.send(message("s", "assistant", "Hm", usage=USAGE), message("s", "assistant", "Hm", usage=USAGE, agent="sub"))
    usage = team.document("s")["usage"]
    assert usage == {"input": 20_000, "output": 4_000, "cache_read": 200_000, "cache_write": 0, "cost_usd": 0.18}
    team.send(message("s", "assistant", "Hm", usage={"model": "homemade", "input": 5}))
    (summary,) = team.reader().get("/api/v1/sessions").json()["items"]
    assert summary["usage"] == usage | {"input": 20_005, "cost_usd": None}


def test_the_apis_list_makes_no_query_for_each_session(team):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            team.reader().get("/api/v1/sessions")
        return len(captured)

    team.send(edit("first", agent="sub"))
    queries()  # The key's first use is noted.
    for_one = queries()
    team.send(*(edit(f"s{number}", agent="sub") for number in range(5)))
    assert queries() == for_one
