"""Every regular expression takes time in proportion to its input, since agents' text may be written to stall it.

A pattern whose input is always cut short may instead carry a comment on the line above it:
`# Bounded input (N characters): the reason`, or once for all `# Bounded input in this module (N characters): ...`.
"""

import re
from collections import deque

import pytest

from tests.support.growth import Attack, RunawayError, attacks_on, cost, cpu_limit, grows_linearly
from tests.support.pattern_search import Found, all_patterns, patterns_in

CHARS = 1500
SUSPECTS = 2
LONGEST_BOUND = 1000


def work_of(found):
    apply = getattr(found.pattern, found.method)
    encode = (lambda text: text.encode("latin-1", "replace")) if isinstance(found.pattern.pattern, bytes) else str
    if found.method == "finditer":
        return lambda text: deque(apply(encode(text)), maxlen=0)
    return lambda text: apply(encode(text))


def stalling_attack(found, chars=CHARS):
    """An input on which the pattern is too slow, if there is one. Only the costliest are tried at a larger size."""
    work, attack = work_of(found), Attack("", "")

    def repeats(attack):
        return max((found.bound or chars) // len(attack.piece), 1)

    def price(each):
        nonlocal attack
        attack = each
        return cost(work, each.text(repeats(each)))

    try:
        with cpu_limit():
            costliest = sorted(attacks_on(found.pattern), key=price, reverse=True)[: SUSPECTS * 3]
            for attack in sorted(costliest, key=price, reverse=True)[:SUSPECTS]:
                if found.bound and not is_quick(work, attack, found.bound):
                    return attack
                if not found.bound and not grows_linearly(work, attack, repeats(attack)):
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
        if (attack := stalling_attack(found))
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
    assert isinstance(stalling_attack(Found("", re.compile(source), method), chars=600), Attack)


def test_a_bound_does_not_excuse_an_exponential_pattern(monkeypatch):
    monkeypatch.setattr("tests.support.growth._CPU_SECONDS", 0.05)
    assert stalling_attack(Found("", re.compile(r"(\w+ ?)+$"), "match", bound=100))


def test_patterns_are_found_however_they_are_written():
    source = """
_START = re.compile("a+", re.I)
LAZY = regex("e+", re.M)
def read(text):
    # Bounded input (80 characters): the caller cuts it.
    re.sub(f"{re.escape(text)}b+", "", text)
    return _START.match(text) or [re.fullmatch(each, text) for each in SOURCES]
"""
    found = list(patterns_in(source, {"re": re, "SOURCES": ["c+", "d+"]}, "example.py"))
    assert {(each.pattern, each.method, each.bound) for each in found} == {
        (re.compile("a+", re.I), "match", None),
        (re.compile("e+", re.M), "finditer", None),
        (re.compile("wordb+"), "finditer", 80),
        (re.compile("c+"), "fullmatch", None),
        (re.compile("d+"), "fullmatch", None),
    }
