"""Writes text from agents and users into Markdown, so that it stays text when it is posted on a pull request."""

import re

from todoboard.events.shortening import shorten

TEXT_CHARS = 500

_SPECIAL = re.compile(r"[\\`*_\[\]<>|~&$!]|^[-+=]|#|(?<=\d)[.)](?= )")
# GitHub would notify a person, link an issue or an address, or close one, even if the sign were escaped.
_MENTION = re.compile(r"(?<=[@#])(?=\w)|(?<=:)(?=//)|(?<=\bwww)(?=\.)|(?<=\bGH)(?=-\d)")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def as_text(words: str, limit: int = TEXT_CHARS) -> str:
    """Return the words on one line, shortened and escaped."""
    return _escaped(_one_line(words, limit))


def as_code(words: str, limit: int = TEXT_CHARS) -> str:
    """Return the words as a code span, which no backtick in them can end."""
    words = _one_line(words, limit)
    fence = "`" * (max(map(len, re.findall("`+", words)), default=0) + 1)
    return f"{fence} {words} {fence}" if "`" in words or not words else f"`{words}`"


def as_sentence(message: str) -> str:
    """Return one of our own messages, in which commands stand between backticks."""
    pieces = re.split(r"`([^`]+)`", message)
    return "".join(as_code(piece) if at % 2 else _escaped(piece) for at, piece in enumerate(pieces))


def _escaped(words: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", _MENTION.sub("\u200b", _CONTROLS.sub(" ", words)))


def _one_line(words: str, limit: int) -> str:
    return shorten(" ".join(_CONTROLS.sub(" ", words[: limit * 4]).split()), limit)
