import re

import pytest

from todoboard.regex import regex


def test_it_matches_as_a_compiled_pattern_does():
    words = regex(r"[a-z]+", re.IGNORECASE)
    assert words.findall("Run 3 tests") == ["Run", "tests"]
    assert words.findall("Again") == ["Again"]
    assert words.sub("_", "Run 3") == "_ 3"


def test_it_is_compiled_only_when_it_is_used():
    unclosed = regex("(")
    assert unclosed.pattern == "("
    with pytest.raises(re.error):
        unclosed.search("")
