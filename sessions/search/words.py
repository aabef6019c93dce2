"""The tokeniser for indexed text and queries. Having our own makes both databases find the same things.

A change here needs a new `projection_version.VERSION`.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import filterfalse
from typing import NamedTuple

MAX_WORD_CHARS = 100

# `fold` turns these into spaces, so no text and no query can spell a word that has one.
_GAP, _TAG, _CHANGED = "¦", "§", "¶"

_ASCII = bytes(byte if byte > 127 or chr(byte).isalnum() or byte == ord("\n") else ord(" ") for byte in range(256))
# Unlike `{1,16}`, this form gets the engine's quick scan.
_BEYOND_ASCII = re.compile(r"([^\x00-\x7f][^\x00-\x7f]{0,15})")
# Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, variation selectors and the soft hyphen.
_IGNORED = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\ufe00-\ufe0f\u00ad]")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})
# Scripts that put no space between words: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]"
)
# Normalising sorts a letter's accents in quadratic time, so a run longer than any language has is taken in pieces.
_RUN_OF_MARKS = re.compile(r"([^\x00-\x7f\w][^\x00-\x7f\w]{63})")
HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


class Words(NamedTuple):
    """A passage's words for the index, in lower case and separated by white space."""

    in_order: str
    shortlist: str
    """The same words in any order, with few repeats."""


def fold(text: str) -> str:
    """Plain letters and digits, with spaces for all else. Newlines stay, and so does the case of ASCII letters.

    Each character is folded by itself, so `fold_character` can trace a position back. The text must be in NFC.
    """
    if not text.isascii():
        parts = _BEYOND_ASCII.split(text)
        parts[1::2] = map(_fold_run, parts[1::2])
        text = "".join(parts)
    return text.encode().translate(_ASCII).decode()


@lru_cache(maxsize=1000)
def _fold_run(run: str) -> str:
    """Tools print the same few symbols on every line."""
    return "".join(map(fold_character, run))


@lru_cache(maxsize=20_000)
def fold_character(character: str) -> str:
    """Return one character as it is indexed: without accents, or a space if it is no part of a word."""
    if character.isascii():
        return character
    if unicodedata.category(character)[0] not in "LNM":
        return " "
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", character).casefold()).translate(_STROKED)
    # Each character of an unspaced script is a word, so that a phrase finds any run of them.
    return "".join(f" {each} " if _UNSPACED.match(each) else each for each in composed(bare))


def composed(text: str) -> str:
    """Return the text in Unicode's composed form, NFC."""
    if text.isascii():
        return text
    return "".join(unicodedata.normalize("NFC", piece) for piece in _RUN_OF_MARKS.split(text))


def cased_words(text: str) -> list[str]:
    """Split a text into folded words, keeping the case of ASCII letters."""
    return [word[:MAX_WORD_CHARS] for word in fold(composed(text)).split()]


def indexed_words(text: str, marks: Sequence[str]) -> Words:
    """The text's words, then the parts of those in camelCase: `GitHub` is found by `github` and by `hub`."""
    in_order = fold(composed(text))
    distinct = set(in_order.split())
    if max(map(len, distinct), default=0) > MAX_WORD_CHARS:
        in_order = " ".join(cased_words(text))
        distinct = set(in_order.split())
    parts = sorted(filter(None, map(_parts, filterfalse(str.islower, distinct))))
    return Words(" ".join([in_order, *parts, *marks]).lower(), " ".join([*distinct, *parts, *marks]).lower())


@lru_cache(maxsize=20_000)
def _parts(word: str) -> str:
    parted = HUMP.sub(" ", word) if len(word) < MAX_WORD_CHARS else word
    return "" if parted == word else f"{_GAP} {parted}"


def changed_file_words(path: str) -> list[str]:
    """Return a changed file's path as words, marked to tell it from a file that was only mentioned."""
    return [_CHANGED + word.lower() for word in cased_words(path)]


def changed_files_words(paths: tuple[str, ...]) -> list[str]:
    """Return the marked words of several paths, separated so that no phrase spans two."""
    return [word for path in paths for word in (_GAP, *changed_file_words(path))]


@lru_cache(maxsize=1000)
def tag(name: str, value: str | int) -> str:
    """A word that stands for a property, so that the index can apply a filter as it goes."""
    text = str(value)
    return f"{_TAG}{name}{_TAG}{text if isinstance(value, int) else blake2b(text.encode(), digest_size=8).hexdigest()}"
