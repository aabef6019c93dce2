"""Text similarity for steps, by their stemmed keywords."""

import re
from collections.abc import Iterable
from functools import lru_cache

from todoboard.regex import regex

# Bounded input in this module (300 characters): a step's text is cut to this length before any pattern reads it.
_COMPARED_CHARS = 300
_STEM_CHARS = 6
_NUMBERING = regex(r"^\W*(?:(?:step|task|phase|part|commit)\s*)?\d+[a-z]?(?:\.\d+)*\s*[:.)\-]\s+", re.IGNORECASE)
_WORD = regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[\u3040-\u9fff\uac00-\ud7af]|[^\W\d_]+")
_ENDING = regex(r"(?<=\w{3})(?:ing|ed|es|al|(?<!s)s|e)$")
_CODE_NAME = regex(r"`|[a-z]{2}[A-Z][a-z]|[A-Za-z]_[A-Za-z]|\w\w\.[a-z]{1,4}\b")
_ASIDE = regex(r"\([^()]*\)")
_FILLER = regex(
    "a|all|an|and|any|are|as|at|be|by|code|for|from|if|in|into|is|it|its|new|of|on|or|so|that|the|their|them|then|these|"
    "this|those|to|up|use|via|when|with|cargo|uv|uvx|poetry|npm|npx|pnpm"
)
_COMMON_VERBS = frozenset({"add", "chang", "creat", "fix", "implem", "mak", "run", "updat", "writ"})
_PLACEHOLDERS = _COMMON_VERBS | {
    *("apply", "patch", "edit", "soluti", "featur", "issu", "bug", "proble", "approa", "work"),
    *(
        "minim",
        "focus",
        "target",
        "narrow",
        "scop",
        "smalle",
        "necess",
        "need",
        "requir",
        "reques",
        "chosen",
        "root",
        "caus",
    ),
}
_NAMED_CHECKS = frozenset({"test", "lint", "build", "typ", "format"})
_CHECKS = _NAMED_CHECKS - {"typ", "format"} | {"check"}
_GENERAL_CHECK = frozenset({"check", "test", "qualit", "gat", "fin", "full", "remain", "releva", "projec", "repo"})
_RUNS = regex(r"(?i)\W*(?:re-?)?run\b(?P<what>.*?)(?: (?:to|for|on|in|with|against) |$)")
_ONLY_COMPILES = regex(r"\bcargo (?:check|build)\b")
_COMPILES = regex(r"\bcargo (?:check|build|clippy|test|nextest)\b")
_ANY_CHECK = regex(r"(?i)\b(?:validat|verif|checks\b)")
_SYNONYMS = {
    **dict.fromkeys(["verify", "verifi", "valida", "pytest", "nextes", "covera"], "test"),
    **dict.fromkeys(["invest", "explor", "examin", "analyz", "analys"], "inspec"),
    **dict.fromkeys(["docume", "readm"], "doc"),
    **dict.fromkeys(["clippy", "ruff", "eslint", "linter", "flak", "pylint"], "lint"),
    **dict.fromkeys(["typech", "mypy", "pyrigh", "basedp", "pyrefl", "ty", "tsc"], "typ"),
    **dict.fromkeys(["fmt", "rustfm", "gofmt", "pretti", "isort"], "format"),
    "delet": "remov",
    "caller": "call",
}


def normalised(text: str) -> str:
    """Return the text case-folded, with single spaces and no final full stop."""
    return " ".join(text.casefold().split()).rstrip(".")


def keywords(text: str) -> frozenset[str]:
    """The stems of the words that carry a step's meaning."""
    return _keywords(text[:_COMPARED_CHARS])


def says_all_of(new: str, old: str) -> bool:
    """Whether a new wording only adds to an old one. Here the common verbs count too."""
    if len(old) > _COMPARED_CHARS:
        return normalised(old) in normalised(new)
    return bool(ours := _stems(old)) and ours <= _stems(new[:_COMPARED_CHARS])


def similarity(first: str, second: str) -> float:
    """Score two steps' texts from 0 to 1. Adding detail keeps them close; sharing only a verb does not."""
    ours, theirs = keywords(first), keywords(second)
    if not (shared := len(ours & theirs)) or (_checks_run_by(second) and _lacks_its_check(first, theirs)):
        return 0.0
    from rapidfuzz import fuzz  # Slow to load, and a start does not need it.

    overlap = (shared / min(len(ours), len(theirs)) + shared / max(len(ours), len(theirs))) / 2
    spelling = fuzz.ratio(first[:_COMPARED_CHARS], second[:_COMPARED_CHARS], processor=str.casefold) / 100
    return max(overlap, (overlap + spelling) / 2)


def vocabulary(texts: Iterable[str]) -> frozenset[str]:
    """Return the keywords of all the texts together."""
    return frozenset().union(*map(keywords, texts))


def coverage(text: str, theirs: frozenset[str]) -> float:
    """The share of a step's keywords that a vocabulary holds, with or without the step's remarks in brackets."""
    if _lacks_its_check(text, theirs):
        return 0.0
    readings = (keywords(text), keywords(_ASIDE.sub("", text[:_COMPARED_CHARS])))
    return max((len(ours & theirs) / len(ours) for ours in readings if ours), default=0.0)


def is_placeholder(text: str) -> bool:
    """Whether a step stands for work that is not yet known, as "Implement the fix" does."""
    return keywords(text) <= _PLACEHOLDERS


def may_be_one_check(*texts: str) -> bool:
    """Whether steps may name the same check: all are about checking, and one does not say how."""
    return all(keywords(text) & _CHECKS or _checks_run_by(text) for text in texts) and any(
        _ANY_CHECK.search(text[:_COMPARED_CHARS]) for text in texts
    )


def takes_in_check(new: str, old: str) -> bool:
    """Whether a new step covers the check that an old one names.

    A general check stands for a named one and the reverse, and a check that compiles stands for a build.
    """
    new, old = new[:_COMPARED_CHARS], old[:_COMPARED_CHARS]
    if _ONLY_COMPILES.search(old) and _checks_run_by(old) <= {"build"} and _COMPILES.search(new):
        return True
    return any(
        _checks_run_by(named) and keywords(general) <= _GENERAL_CHECK and _ANY_CHECK.search(general)
        for general, named in ((new, old), (old, new))
    )


def label(text: str) -> str:
    """A step's own numbering, such as "phase 2:"."""
    numbering = _NUMBERING.match(text[:_COMPARED_CHARS])
    return normalised(numbering[0]) if numbering else ""


def without_label(text: str) -> str:
    """Return the start of a step's text, normalised and without its numbering."""
    return normalised(_NUMBERING.sub("", text[:_COMPARED_CHARS]))


def names_code(text: str) -> bool:
    """Whether a step names an identifier or a file. A name has no synonyms, so a rewording would keep some of it."""
    return bool(_CODE_NAME.search(text[:_COMPARED_CHARS]))


def names_another_check(old: str, new: str) -> bool:
    """Whether the old step runs a check, and the new one names only other checks."""
    return _lacks_its_check(old, keywords(new))


def _checks_run_by(text: str) -> frozenset[str]:
    run = _RUNS.match(text[:_COMPARED_CHARS])
    return keywords(run["what"]) & _NAMED_CHECKS if run else frozenset()


def _lacks_its_check(text: str, theirs: frozenset[str]) -> bool:
    """They name another check, so the words that the two share only say where it runs."""
    ours = _checks_run_by(text)
    return bool(ours and theirs & _NAMED_CHECKS) and ours.isdisjoint(theirs)


@lru_cache(maxsize=4096)
def _keywords(text: str) -> frozenset[str]:
    stems = _stems(text)
    return stems - _COMMON_VERBS or stems


def _stems(text: str) -> frozenset[str]:
    words = _WORD.findall(_NUMBERING.sub("", text))
    names = {"a"} if "A" in words[1:] else set()  # As in "Fix bug A", where it is no article.
    return frozenset(_stem(word) for word in map(str.casefold, words) if not _FILLER.fullmatch(word)) | names


def _stem(word: str) -> str:
    stem = _ENDING.sub("", word)
    doubled = word.endswith(("ing", "ed")) and stem[-2:] in {"nn", "pp", "tt", "gg"}
    stem = (stem[:-1] if doubled else stem)[:_STEM_CHARS]
    return _SYNONYMS.get(stem, stem)
