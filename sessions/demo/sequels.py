"""What the demo's waiting agents do once a person has answered them."""

from sessions.demo.script import Script
from todoboard.client.remote.request import ALLOW, APPROVE, Answer

RATES_PLAN = """\
# Cache the rates for an hour

1. Keep each currency's rate in the cache, for an hour.
2. Use the last known rate if the provider is down.
3. Run the tests."""


def add_refunds(script: Script, answer: Answer) -> Script:
    return (
        script.advance()
        .edit("orders/refunds.py", "", f"REFUND_POLICY = {answer.choices[0][0]!r}")
        .run("pytest -q tests/orders", "36 passed in 3.10s", seconds=3)
        .advance()
        .say(f"Cancelled orders can now be refunded. The policy is: {answer.choices[0][0]}.")
        .finish_turn()
    )


def purge_shards(script: Script, answer: Answer) -> Script:
    if answer.action != ALLOW:
        return script.say("I have left the old shards where they are.").finish_turn()
    freed = script.run("du -sh shards/*", "41G\tshards/live", seconds=1).advance()
    return freed.say("The old shards are gone, which frees 212 GB.").finish_turn()


def cache_rates(script: Script, answer: Answer) -> Script:
    if answer.action != APPROVE:
        revised = f"{RATES_PLAN}\n\nAlso, as {answer.by} asked: {answer.text}"
        return script.read("rates/client.py").propose(revised, then=cache_rates)
    return (
        script.edit(
            "rates/client.py", "return fetch(code)", "return cache.get_or_set(code, partial(fetch, code), HOUR)"
        )
        .run("pytest -q tests/rates", "12 passed in 2.40s", seconds=2)
        .say("Rates are now cached for an hour, and the tests pass.")
        .finish_turn()
    )


def export_ledger(script: Script, answer: Answer) -> Script:
    if answer.choices[0][0] == "Include them":
        script.edit("ledger/export.py", "entries.exclude(voided=True)", "entries.all()")
    tested = script.run("pytest tests/ledger", "17 passed in 4.02s")
    return tested.say("Accountants can now download the ledger as CSV.").finish_turn()
