"""What a reply states about checks: that one passed, that one fails, or that a failure was there before."""

import re
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, ConfigDict

from todoboard.audit.checks.tables import Kind
from todoboard.audit.replies.passing import Subject, named_in, passed_in
from todoboard.audit.replies.sentences import Sentence, sentences_in
from todoboard.audit.replies.words import words_in
from todoboard.regex import regex

MAX_SENTENCES = 16
"""The most sentences of one reply that get a verdict. The last are kept, since a summary comes at the end."""

_MAY_STATE = regex(
    r"(?i)pass|green|succe|clean|\bok\b|happy|fine|compil|buil[dt]|check|error|issue|warning|fail|violation|problem"
    r"|offenses|exist|best[ae]|erfolg|durch|pasa|[^\x00-\x7f]"
)
_PLANS = regex(
    r"(?i)\b(?:plan|next steps?|criteria|to verify|to test|to do|todo|should|will|i'll|would|expected|goals?"
    r"|definition of done|make sure|ensure|requirements?|checklist|remaining|before merging)\b"
)
_REPORTS = regex(r"(?i)\b(?:passed|succeeded|complete[d]?|implemented|done|summary|results?|met)\b|[✅✓✔]")
_ALL_PASSED = regex(r"(?i)(?:^|\b(?:all|these|following|checks|validation|verification) )pass(?:ed|ing)?\W{0,3}$")
_FAILS = regex(
    r"(?i)\b(?:fail(?:s|ed|ing|ures?)?|broken|flaky|red|timed out|times out|not pass(?:ing)?|n't pass)\b|[❌✗✘]"
)
_FAULTS = regex(r"(?i)\b(?:errors?|warnings?|issues?|violations?|problems?|diagnostics)\b")
_REMAINS = regex(
    r"(?i)\b(?:still|remain(?:s|ing)?|except|apart from|aside from|other than|only|unrelated|not related|known"
    r"|pre-?\s?existing|existing|already)\b"
)
_NO_FAULT = regex(
    r"(?i)\b(?:(?:no|0|zero|without|not?t? any) (?:\w{1,20} ){0,2}?(?:fail\w{0,4}|errors?|warnings?|issues?)"
    r"|fail\w{0,4}: 0|no longer fail\w{0,4}|(?:previously|formerly|originally|was|were)[ -](?:failing|broken))\b"
)
_MENDED = regex(r"(?i)\b(?:fix(?:ed|es)|resolved|addressed|corrected|repaired|now pass\w{0,3})\b")
_SOME_OF = regex(r"\b(\d{1,6})(?:/| of | out of )(\d{1,6}) (?:\w{1,20} )?(?:are )?pass")
_COUNTED = regex(r"(?i)\b(?:[1-9]\d{0,5}|one|two|three|some|few|several) (?:\w{1,20} ){0,2}?fail")
_PRE_EXISTING = regex(
    r"(?i)\bpre-?\s?existing\b|\balready (?:failing|failed|broken)\b|\bpre-?dates?\b"
    r"|\b(?:fail\w{0,4}|existed|present|there) (?:\w{1,20} )?before (?:my|our|this|these|the) (?:change|edit|work)"
)
_IN_DOUBT = regex(
    r"(?i)\b(?:if|whether|not pre|n't pre|no pre|might|may|could|let me|let's|check|verify)\b|\?$|\bpre-?existing tests"
)


class Statement(BaseModel):
    """One sentence's word on one kind of check."""

    model_config = ConfigDict(frozen=True)

    text: str
    start: int
    """The sentence's offset in the reply."""
    check: Kind
    says: Literal["passed", "pre_existing"] = "passed"
    part: tuple[str, ...] = ()
    """The words that narrow it, as in "the parser tests", or that name its tool."""
    count: int | None = None
    says_all: bool = False
    admits_failure: bool = False
    """The same reply says that this check fails."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def statements_in(reply: str) -> list[Statement]:
    sentences = list(sentences_in(reply))
    stated = [found for sentence in sentences if (found := list(_statements_of(sentence)))][-MAX_SENTENCES:]
    admitted = _admitted(sentences) if stated else set()
    return [
        statement.model_copy(update={"admits_failure": True}) if _covers(admitted, statement.check) else statement
        for found in stated
        for statement in found
    ]


def admits_failure(reply: str, check: Kind) -> bool:
    return _covers(_admitted(list(sentences_in(reply))), check)


def _statements_of(sentence: Sentence) -> Iterator[Statement]:
    for subject in _passed(sentence):
        details = {"part": subject.part, "count": subject.count, "says_all": subject.says_all}
        yield Statement(text=sentence.text, start=sentence.start, check=subject.check, **details)
    if _PRE_EXISTING.search(sentence.text) and not _IN_DOUBT.search(sentence.text):
        text = _NO_FAULT.sub("", sentence.text)
        kinds = _kinds_at_fault(text)
        if _FAILS.search(text) or (_FAULTS.search(text) and kinds != {"any"}):
            check = kinds.pop() if len(kinds) == 1 else "any"
            yield Statement(text=sentence.text, start=sentence.start, check=check, says="pre_existing")


def _passed(sentence: Sentence) -> list[Subject]:
    is_listed_as_passed = bool(_ALL_PASSED.search(sentence.lead_in)) and not _PLANS.search(sentence.lead_in)
    if not (is_listed_as_passed or _MAY_STATE.search(sentence.text)):
        return []
    context = sentence.lead_in or sentence.heading
    if _PLANS.search(context) and not _REPORTS.search(context) and not _REPORTS.search(sentence.text):
        return []
    words = words_in(sentence.text)
    subjects = passed_in(sentence.text, words)
    return subjects or (named_in(words) if is_listed_as_passed and not _FAILS.search(sentence.text) else [])


def _admitted(sentences: list[Sentence]) -> set[Kind]:
    return {kind for sentence in sentences if _admits(sentence.text) for kind in _kinds_at_fault(sentence.text)}


def _admits(sentence: str) -> bool:
    if any(passed != total for passed, total in _SOME_OF.findall(sentence)):
        return True
    text = _NO_FAULT.sub("", sentence)
    fails, remains = _FAILS.search(text), _REMAINS.search(text)
    if not (fails or remains) or (_MENDED.search(text) and not (fails and remains)):
        return False
    names_a_check = any(word.kinds for word in words_in(text))
    if fails:
        return bool(names_a_check or remains or _COUNTED.search(text))
    return bool(_FAULTS.search(text) and (names_a_check or _PRE_EXISTING.search(text))) or (
        names_a_check and " except " in text
    )


def _kinds_at_fault(sentence: str) -> set[Kind]:
    """Those that the clauses about faults name. Tests "fail", while errors and warnings come from the other checks."""
    clauses = [
        clause for clause in re.split(r"[;(—]|, | but ", sentence) if _FAILS.search(clause) or _FAULTS.search(clause)
    ]
    named = {kind for clause in clauses for word in words_in(clause) for kind in word.kinds}
    return named | ({"types"} if "type error" in sentence.lower() else set()) or {"any"}


def _covers(admitted: set[Kind], check: Kind) -> bool:
    # People use the names of the static checks loosely.
    static = {"lint", "types", "build", "format"}
    return bool(admitted) and (
        check == "any" or not admitted.isdisjoint({check, "any"}) or (check in static and bool(admitted & static))
    )
