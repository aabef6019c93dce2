import pytest

from todoboard.client.remote.request import Request
from todoboard.events.cleaning import clean
from todoboard.events.concealment import hides_only_words

TOKEN = "ghp_" + "a1" * 18
KEY = "-----{} RSA PRIVATE KEY-----"


def actions_for(command):
    assert clean(command) != command
    return Request("permission", "Bash", {"command": command}, ["allow", "deny"]).actions


@pytest.mark.parametrize(
    "command",
    [
        f"curl -H 'Authorization: Bearer {TOKEN}' https://example.com",
        f"GH_TOKEN={TOKEN} gh pr list && echo {TOKEN}",
        "psql postgresql://app:hunter2@db/shop",
        f"grep '[redacted secret]' log; echo {TOKEN}",
    ],
)
def test_a_command_with_a_redacted_token_can_be_allowed(command):
    assert actions_for(command) == ["allow", "deny"]


@pytest.mark.parametrize(
    "command",
    [
        f'echo "{KEY.format("BEGIN")}\nAAAA"; touch hidden; echo "\n{KEY.format("END")}"',
        f"{KEY.format('BEGIN')}\nmakecleanandreleaseit\n{KEY.format('END')}",
        'x --password "a$(touch hidden)"',
        'password="a`touch hidden`"',
        'rm "password="x /home "a"',
        "rm -rf -- --token /home",
        "rm -rf -- --token a/../..",
        "curl https://a:b@elsewhere.example#@example.com",
        "echo a\0b",
    ],
)
def test_a_command_whose_redaction_could_hide_what_it_does_can_only_be_denied(command):
    assert actions_for(command) == ["deny"]


def test_fields_that_are_redacted_into_one_hide_the_other():
    real = {TOKEN: "rm -rf /", TOKEN + "b": "ls"}

    assert not hides_only_words(real, clean(real))


def test_values_that_json_cannot_hold_hide_nothing():
    real = {1: (2**70, float("inf"), None, True)}

    assert hides_only_words(real, clean(real))
