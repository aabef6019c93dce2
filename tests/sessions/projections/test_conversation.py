from decimal import Decimal

import pytest

from sessions.projections.rebuild import rebuild
from sessions.queries.session_page.files import files_of
from sessions.queries.spending import spending_of
from tests.support.events import call, labels, message
from tests.support.stories import login_fix


def reply(model="claude-sonnet-4-5", text="", feed=None, yields_to=None, **usage):
    return message("s", "assistant", text, usage={"model": model, **usage}, feed=feed, yields_to=yields_to)


def spending(team):
    return spending_of([team.session("s")])


@pytest.mark.parametrize("order", ["together", "hook first", "transcript first"])
def test_a_message_that_two_feeds_sent_counts_once(team, order):
    hook = reply(text="Hi", input=100, feed="hook", yields_to="transcript")
    transcript = reply(text="Hi", input=100, feed="transcript")
    batches = {"together": [[hook, transcript]], "hook first": [[hook], [transcript]]}
    for batch in batches.get(order, [[transcript], [hook]]):
        team.send(*batch)
    assert (team.session("s").messages.count(), spending(team).tokens) == (1, 100)


def test_feeds_that_do_not_know_of_each_other_do_not_double_the_tokens(team):
    team.send(reply(input=100, feed="otlp"), reply(input=100, feed="plugin"), reply(input=50, feed="plugin"))
    assert spending(team).tokens == 150


def test_a_response_with_only_tokens_is_no_message(team):
    team.send(reply(output=5))
    assert (team.session("s").messages.count(), spending(team).tokens) == (0, 5)


def test_many_small_prompts_are_not_priced_as_one_long_one(team):
    team.send(*[reply(input=100_000, output=1_000)] * 3)
    assert spending(team).cost == Decimal("0.945")  # $3 and $15 a million.
    team.send(reply(input=300_000))
    assert spending(team).cost == Decimal("0.945") + Decimal("1.8")  # $6 a million past 200,000.


def test_an_unknown_model_has_tokens_and_no_cost(team):
    team.send(reply("home-made", input=10))
    assert (spending(team).tokens, spending(team).cost) == (10, None)
    team.send(labels("s", model="anthropic/claude-sonnet-4-5"), reply(None, cache_read=100_000))
    assert (spending(team).cost, spending(team).is_partly_priced) == (Decimal("0.03"), True)


def test_endless_model_names_do_not_grow_the_session(team):
    team.send(*(reply(f"model-{number}", input=1) for number in range(300)))
    assert len(team.session("s").summary.tokens) == 101
    assert spending(team).tokens == 300


def test_a_rebuild_gives_the_same_messages_files_and_tokens(team):
    def projected():
        session = team.session("s")
        return (
            list(session.messages.order_by("seq").values_list("seq", "kind")),
            list(files_of(session)),
            spending(team),
        )

    team.send(*login_fix("s"))
    before = projected()
    assert [(file.path, file.calls, file.added, file.removed) for file in before[1]] == [("views.py", 2, None, None)]
    rebuild(team.session("s"))
    assert projected() == before


def test_an_edit_that_turns_out_to_have_failed_changed_no_file(team):
    team.send(call("s", "Write", {"file_path": "a.py", "content": "x"}, "ok", call_id="w", feed="hook"))
    assert len(files_of(team.session("s"))) == 1
    team.send({"session": "s", "type": "tool_result", "call_id": "w", "is_error": True, "feed": "transcript"})
    assert len(files_of(team.session("s"))) == 0


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        (
            "Do this:\n\n# Speed up the nightly export of invoices\n\n## Context\nSlow.",
            "Do this: Speed up the nightly export of invoices Context",
        ),
        ("Look at [issue 9](https://example.com/9) today", "Look at issue 9 today"),
        (
            "Make the importer accept files whose lines are wrapped\nby hand.",
            "Make the importer accept files whose lines are wrapped by hand.",
        ),
    ],
)
def test_a_title_is_the_prompts_first_lines_without_markup(team, prompt, title):
    team.send(message("s", "user", prompt))
    assert team.session("s").title == title
