"""The screen must flag all that cleaning would change. The secrets here are generated from the rules themselves."""

import re

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from todoboard.events import redaction
from todoboard.events.cleaning import TooDeepError, clean_event
from todoboard.events.limits import MAX_DEPTH, MAX_TEXT_BYTES
from todoboard.events.screening import cleaned, cleaned_json, json_if_clean

ALPHABET = "".join(map(chr, range(1, 128))) + "é٣中İıſ\u212a"
LOOKAROUND = re.compile(r"\(\?<?[=!](?:\\.|\[(?:\\.|[^\]])*\]|[^()])*\)")


def matches_of(pattern):
    """Without its lookarounds, which Hypothesis is slow to satisfy, a pattern matches only more."""
    return st.from_regex(LOOKAROUND.sub("", pattern), fullmatch=True, alphabet=ALPHABET)


def assert_screened(value):
    event = {"session": "s", "input": value}
    assert cleaned_json(event) == orjson.dumps(clean_event(event))
    assert orjson.dumps(cleaned(event)) == cleaned_json(event)


@pytest.mark.parametrize("pattern", [rule[2] for rule in redaction._RULES], ids=[rule[0] for rule in redaction._RULES])
@settings(max_examples=25)
@given(data=st.data())
def test_whatever_a_rule_redacts_is_flagged(pattern, data):
    secret = data.draw(matches_of(pattern.replace("16000", "40").replace("200", "20")))
    for text in (secret, f"; {secret}", f"{secret}@host", f'{secret}1a"', f'{{"output": "first\\n{secret}"}}'):
        assert_screened(text)
        assert_screened({text: 1})


@given(matches_of(f"(?i)[a-z_]{{0,3}}(?:{redaction.SECRET_NAME}|authorization)\n?"))
def test_a_field_that_is_named_like_a_secret_is_flagged(name):
    for value in ("abc", "long-enough-to-count"):
        assert_screened({name: value})


@given(matches_of(redaction._SECRET_OPTION))
def test_an_option_whose_secret_is_the_next_item_is_flagged(option):
    assert_screened(["login", option, "hunter2"])


@given(
    st.recursive(
        st.none() | st.floats() | st.integers() | st.text(st.characters(exclude_categories=())),
        lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text() | st.integers(), inner),
        max_leaves=5,
    )
)
def test_any_value_is_treated_as_cleaning_treats_it(value):
    assert_screened(value)


@pytest.mark.parametrize(
    "value",
    [
        "a\0b",
        "\ud800",
        [float("nan")],
        {"a": float("-inf")},
        2**63,
        -(2**63) - 1,
        "x" * (MAX_TEXT_BYTES + 1),
        ["-----BEGIN " + "PRIVATE KEY-----", "abcd1234"],
        "api_\u212aey=abcdef1234567890",
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_what_is_not_a_matter_of_one_rule_is_flagged(value):
    assert clean_event({"input": value}) != {"input": value}
    assert_screened(value)


def test_the_limit_on_depth_is_the_same():
    nested = []
    for _ in range(MAX_DEPTH - 1):
        nested = [nested]
    assert json_if_clean({"input": nested})
    assert_screened(nested)
    with pytest.raises(TooDeepError):
        cleaned({"input": [nested]})


@pytest.mark.parametrize("text", ["See http://localhost:8000/a", "max_tokens: 5", "{}" * 200, "null", "ask-me key"])
def test_ordinary_text_passes(text):
    assert json_if_clean({"text": text, "usage": None})
