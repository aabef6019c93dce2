from datetime import UTC
from decimal import Decimal

import pytest

from sessions.projections.rebuild import rebuild
from sessions.queries.overview.ledger import totals_of
from sessions.queries.spending import spending_of
from sessions.search.filters import Filters
from tests.support.events import message
from todoboard.events import tokens

AT = "2026-12-01T12:00:00Z"
MILLION = 1_000_000


def reply(model="claude-sonnet-4-6", at=AT, name=None, **usage):
    return message("s", "assistant", "", at=at, id=name, usage={"model": model, **usage})


def spending(team):
    """As the session's page has it. The overview prices its own rows, and must agree."""
    found = spending_of([team.session("s")])
    totals = totals_of(Filters(projects=frozenset([team.project.pk])).selection, UTC)
    assert (totals.tokens, totals.cost) == (found.tokens, found.cost)
    return found


@pytest.fixture
def own_prices(settings, tmp_path):
    settings.CONFIG = settings.CONFIG.model_copy(update={"data": tmp_path})
    return tmp_path / "prices.toml"


@pytest.mark.parametrize(
    ("usage", "dollars"),
    [
        ({"cache_write": 100_000}, "0.375"),
        ({"cache_write": 100_000, "cache_write_1h": 40_000}, "0.465"),
        ({"cache_write": 100_000, "cache_write_1h": 900_000}, "0.6"),
        ({"input": 1000, "web_searches": 2}, "0.023"),
        ({"model": "claude-opus-5", "input": 100_000, "speed": "fast"}, "1"),
        ({"model": "gpt-5.5", "input": 100_000, "service_tier": "priority"}, "1.25"),
        ({"model": "gpt-5.5", "input": 100_000, "service_tier": "priority", "at": "2026-07-01T00:00:00Z"}, "1.25"),
        ({"model": "us.anthropic.claude-haiku-4-5-20251001-v1:0", "input": 100_000}, "0.11"),
        ({"model": "global.anthropic.claude-haiku-4-5-20251001-v1:0", "input": 100_000}, "0.1"),
        ({"model": "openrouter/anthropic/claude-sonnet-4-6[1m]", "input": 100_000}, "0.3"),
        ({"model": "claude-haiku-4-5", "input": 100_000, "speed": "fast"}, None),
        ({"model": "claude-opus-4.6-fast", "input": 100_000}, "3"),
        ({"model": "anthropic/claude-opus-5-fast", "input": 100_000}, "1"),
        ({"model": "claude-haiku-4.5-fast", "input": 100_000}, None),
        ({"model": "deepseek/deepseek-r1:free", "input": 100_000}, None),
        ({"model": "deepseek-r1:14b", "input": 100_000}, None),
        ({"model": "home-made", "input": 100_000}, None),
    ],
)
def test_a_response_has_its_own_price_or_none(team, usage, dollars):
    team.send(reply(**usage))
    assert spending(team).cost == (dollars and Decimal(dollars))


def test_a_price_that_changes_in_a_session_applies_from_then_on(team):
    # Long prompts to this model cost double until 13 March 2026.
    team.send(reply(input=250_000, at="2026-03-12T23:00:00Z"), reply(input=250_000, at="2026-03-13T01:00:00Z"))
    assert spending(team).cost == Decimal("1.5") + Decimal("0.75")


def test_an_off_peak_price_applies_to_the_responses_in_its_hours(team):
    costs = []
    for minute in ("00:29", "00:30"):
        team.send(reply("deepseek-chat", input=MILLION, at=f"2025-06-01T{minute}:00Z"))
        costs.append(spending(team).cost)
    assert costs == [Decimal("0.135"), Decimal("0.135") + Decimal("0.27")]


def test_a_price_step_that_we_did_not_know_of_is_applied_response_by_response(team, monkeypatch):
    monkeypatch.setattr(tokens, "_PRICE_STEPS", ())
    team.send(reply("claude-sonnet-4-5", input=100_000), reply("claude-sonnet-4-5", input=300_000))
    assert spending(team).cost == Decimal("0.3") + Decimal("1.8")


def test_a_resend_adds_the_details_that_the_first_report_lacked_once(team):
    team.send(reply(name="m1", cache_write=100_000, output=2000))
    for _ in range(2):
        receipt = team.send(*[reply(name="m1", cache_write=100_000, cache_write_1h=100_000, output=2000)] * 2)
        assert (receipt.accepted, team.session("s").log_length) == (0, 2)
        assert (spending(team).tokens, spending(team).cost) == (102_000, Decimal("0.63"))
        rebuild(team.session("s"))


def test_a_resend_moves_a_response_to_fast_mode(team):
    for details in ({}, {"speed": "fast"}):
        team.send(reply("claude-opus-5", name="m1", input=100_000, **details))
    assert [(each.model, each.input, each.cost) for each in spending(team).models] == [
        ("claude-opus-5 · fast", 100_000, 1)
    ]


def test_an_operator_adds_and_overrides_prices_without_a_restart(team, own_prices):
    team.send(reply("home-made", input=MILLION, cache_read=MILLION), reply(output=MILLION))
    assert (spending(team).cost, spending(team).is_partly_priced) == (15, True)
    own_prices.write_text(
        '["home-*"]\ninput = 2\noutput = 4\n["claude-sonnet-4-6"]\ninput = 1\noutput = 0.1', "utf-8-sig"
    )
    assert (spending(team).cost, spending(team).is_partly_priced) == (Decimal("4.1"), False)


def test_a_mistake_in_the_operators_file_is_named_and_takes_no_page_down(team, own_prices, caplog):
    own_prices.write_text("[gpt-5.5]\ninput = 1\noutput = 2")
    team.send(reply(output=MILLION))
    assert spending(team).cost == 15
    assert '["gpt-5.5"]' in caplog.text


def test_pages_never_show_an_unknown_price_as_zero(team):
    team.send(reply("home-made", input=5000))
    page = team.client_of(team.viewer).get(team.session("s").get_absolute_url()).text
    assert ("5k tokens · cost unknown" in page, "$0" in page) == (True, False)
