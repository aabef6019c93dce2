"""Every regular expression takes time in proportion to its input, since agents' text may be written to stall it.

A pattern whose input is always cut short may instead carry a comment on the line above it:
`# Bounded input (N characters): the reason`, or once for all `# Bounded input in this module (N characters): ...`.
"""

import re
from collections import deque

import pytest

from tests.support.growth import Attack, RunawayError, attacks_on, cost, cpu_limit, grows_linearly
from tests.support.pattern_search import Found, all_patterns, patterns_in

REPEATS = 300
SUSPECTS = 3
LONGEST_BOUND = 1000
KNOWN = ()


def work_of(found):
    apply = getattr(found.pattern, found.method)
    encode = (lambda text: text.encode("latin-1", "replace")) if isinstance(found.pattern.pattern, bytes) else str
    if found.method == "finditer":
        return lambda text: deque(apply(encode(text)), maxlen=0)
    return lambda text: apply(encode(text))


def stalling_attack(found, repeats=REPEATS):
    """An input on which the pattern is too slow, if there is one."""
    work, attack, prices = work_of(found), None, {}
    try:
        with cpu_limit():
            for attack in attacks_on(found.pattern):
                text = attack.text(found.bound // len(attack.piece) if found.bound else repeats)
                prices[attack] = min(cost(work, text), cost(work, text)) / (found.bound or len(text))
            for attack in sorted(prices, key=prices.get, reverse=True)[:SUSPECTS]:
                if not (is_quick(work, attack, found.bound) if found.bound else grows_linearly(work, attack, repeats)):
                    return attack
    except RunawayError:
        return attack
    return None


def is_quick(work, attack, bound):
    """A bound excuses quadratic work, and no more: the yardstick is a quadratic pattern on text of that length."""
    yardstick, text = re.compile(r"(?:a|bc)*d").search, attack.text(bound // len(attack.piece))
    return any(cost(work, text) < 10 * cost(yardstick, "a" * bound) for _ in range(4))


def test_every_pattern_takes_linear_time():
    patterns = list(all_patterns())
    assert len(patterns) > 250
    assert [found.place for found in patterns if (found.bound or 0) > LONGEST_BOUND] == []
    slow = [
        f"{found.place}: {found.method} of {found.pattern.pattern[:70]!r} on {attack}"
        for found in patterns
        if not found.place.startswith(KNOWN) and (attack := stalling_attack(found))
    ]
    assert not slow, "\n".join(slow)


@pytest.mark.parametrize(
    ("source", "method"),
    [
        (r"\s+$", "finditer"),
        (r"<[^>]*>", "finditer"),
        (r"_KEY=[^\s(]++\(", "finditer"),
        (r"--- ([^\t\n]+).*\n\+", "match"),
    ],
)
def test_a_slow_pattern_is_caught(source, method):
    assert isinstance(stalling_attack(Found("", re.compile(source), method), repeats=100), Attack)


def test_a_bound_does_not_excuse_an_exponential_pattern(monkeypatch):
    monkeypatch.setattr("tests.support.growth._CPU_SECONDS", 0.05)
    assert stalling_attack(Found("", re.compile(r"(\w+ ?)+$"), "match", bound=100))


def test_patterns_are_found_however_they_are_written():
    source = """
_START = re.compile("a+", re.I)
def read(text):
    # Bounded input (80 characters): the caller cuts it.
    re.sub(f"{re.escape(text)}b+", "", text)
    return _START.match(text) or [re.fullmatch(each, text) for each in SOURCES]
"""
    found = list(patterns_in(source, {"re": re, "SOURCES": ["c+", "d+"]}, "example.py"))
    assert {(each.pattern, each.method, each.bound) for each in found} == {
        (re.compile("a+", re.I), "match", None),
        (re.compile("wordb+"), "finditer", 80),
        (re.compile("c+"), "fullmatch", None),
        (re.compile("d+"), "fullmatch", None),
    }
