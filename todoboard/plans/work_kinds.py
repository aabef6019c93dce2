"""Recognises the routine kinds of work that a step may be: tests, checks, docs, review, measurement and delivery.

"Write tests for the export" and "Document the export" share most of their words, and are still not one step.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from todoboard.plans.wording import is_placeholder, without_label
from todoboard.regex import regex

_MAKES = r"(?:add|create|extend|update|write) (?:[\w/.-]{1,40} ){0,3}?"
_RUNS = r"(?:re-?)?run (?:[\w/.-]{1,40} ){0,3}?"
_ENDS = r"(?= (?:for|of|to|in|on|with|that|about|covering|and)\b| ?[(:,.-]| ?$)"
_CHECKERS = r"lint(?:ers?)?|build|type[ -]?checks?|formatter|ruff|mypy|clippy|eslint|tsc"
_PREPOSITION = regex(r" (?:for|to|in|of|with|from|that) ")
_JOINED = regex(r"[,;+&]|\b(?:and|then)\b")


class _Kind(NamedTuple):
    opening: re.Pattern[str]
    """How a step of this kind begins."""
    mention: re.Pattern[str]
    """Any word by which a step may be, or include, such work."""


_KINDS = {
    "tests": _Kind(
        regex(rf"(?:{_MAKES}|{_RUNS})(?:tests?|test cases?|test suite|pytest|specs|coverage){_ENDS}|test "),
        regex(r"test|spec|cover|verif|validat|check|confirm|assert|reproduc|regress|suite|case|\b(?:e2e|ci|try)\b"),
    ),
    "checks": _Kind(
        regex(rf"{_RUNS}(?:{_CHECKERS}){_ENDS}"),
        regex(rf"{_CHECKERS}|type|format|fmt|compil|test|verif|validat|check|quality|\bci\b"),
    ),
    "docs": _Kind(
        regex(rf"{_MAKES}(?:docs?|documentation|docstrings?|(?:readme|changelog)(?:\.md)?){_ENDS}|document "),
        regex(r"doc|readme|changelog|\.md\b|guide|manual|note|comment|explain|describ|example|wiki|write.up"),
    ),
    "review": _Kind(
        regex(r"(?:self-)?review "),
        regex(r"review|read|inspect|check|audit|verif|validat|examin|explor|analy|look|trace|assess|investigat"),
    ),
    "measurement": _Kind(
        regex(rf"(?:benchmark|profile|measure) |(?:{_MAKES}|{_RUNS})benchmarks?{_ENDS}"),
        regex(r"bench|profil|measur|perf|speed|timing|latency|compar"),
    ),
    "delivery": _Kind(
        regex(
            r"(?:deploy|publish|ship|push|commit)(?: (?:it|to|the|and|all|changes)\b|$)"
            r"|(?:open|create|submit) (?:[a-z]{1,9} ){0,2}(?:pr|pull request)\b"
        ),
        regex(r"deploy|publish|release|ship|push|commit|merg|roll|promot|launch|\bprs?\b|pull request|\bland\b"),
    ),
}


class Work(NamedTuple):
    """What a step's wording says of its kind."""

    kind: str | None
    """None for a step's own work, such as a feature or a fix."""
    is_compound: bool
    """It names more than one thing to do."""
    is_open_ended: bool
    """It stands for work that is not yet known, which may turn out to be of any kind."""
    mentions: frozenset[str]

    def rules_out(self, later: "Work") -> bool:
        """Whether a later step is plainly other work, and so cannot carry this one on."""
        if self.kind:
            return self.kind not in later.mentions
        return bool(later.kind) and not (later.is_compound or self.is_open_ended or later.kind in self.mentions)


@lru_cache(maxsize=4096)
def work_of(text: str) -> Work:
    plain = without_label(text).replace("`", "")
    openings = ((name, kind.opening.match(plain)) for name, kind in _KINDS.items())
    return Work(
        # In "Add a flag for tests", the tests are not what is added.
        kind=next((name for name, found in openings if found and _is_direct(found[0], name)), None),
        is_compound=bool(_JOINED.search(plain)),
        is_open_ended=is_placeholder(text),
        mentions=frozenset(name for name, kind in _KINDS.items() if kind.mention.search(plain)),
    )


def is_other_work(old: str, new: str) -> bool:
    return work_of(old).rules_out(work_of(new))


def _is_direct(opening: str, kind: str) -> bool:
    return kind == "delivery" or not _PREPOSITION.search(opening)
