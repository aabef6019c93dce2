from hashlib import sha256

import pytest

from todoboard.events.cleaning import TooDeepError, clean, clean_event, is_cut
from todoboard.events.limits import MAX_TEXT_BYTES


def nested(depth):
    value = []
    for _ in range(depth - 1):
        value = [value]
    return value


def test_what_the_databases_refuse_is_replaced():
    dirty = {"a\0": ["\udcb2x", float("nan"), float("inf"), 2**70, 1.5, True]}
    assert clean(dirty) == {"a\ufffd": ["\ufffdx", "nan", "inf", str(2**70), 1.5, True]}


@pytest.mark.parametrize("letter", ["x", "é", "語", "🙂"])
def test_a_long_text_keeps_its_head_tail_size_and_hash(letter):
    text = "head" + letter * MAX_TEXT_BYTES + "tail"
    cut = clean(text)
    assert len(cut.encode()) <= MAX_TEXT_BYTES
    assert cut.startswith("head")
    assert cut.endswith("tail")
    assert f"{len(text.encode())} bytes in full, SHA-256 {sha256(text.encode()).hexdigest()}" in cut
    assert is_cut(cut)
    assert clean(cut) == cut


def test_a_text_at_the_limit_stays_whole():
    text = "x" * MAX_TEXT_BYTES
    assert clean(text) == text
    assert not is_cut(text)


def test_nesting_is_limited_to_100():
    assert clean(nested(100)) == nested(100)
    with pytest.raises(TooDeepError, match="100"):
        clean(nested(101))


def test_names_that_look_like_secrets_stay_apart():
    name = "sk-" + "a1" * 12
    assert clean_event({"session": name, "text": name}) == {"session": name, "text": "[redacted API key]"}
