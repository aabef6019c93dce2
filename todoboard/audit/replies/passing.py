"""Finds where a sentence says that a check passed, as opposed to hoping, planning or explaining it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from todoboard.audit.checks.tables import Kind
from todoboard.audit.replies.words import Word
from todoboard.regex import regex


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_TICKS = _set("✅ ✓ ✔ ☑")
_PASSES = _set("pass passes passed passing")
_SUCCEEDS = _PASSES | _TICKS | _set("green succeed succeeds succeeded successful successfully success clean cleanly ok")
_SUCCEEDS |= _set("happy fine")
_BUILDS = _set("compiles compiled compile compiling builds built")
_WELL = _set("cleanly clean successfully fine ok correctly without with now again")
_NONE = _set("no 0 zero")
_FAULTS = _set("errors error issues warnings failures violations problems offenses")
_LINKS = _set(
    "is are was were has have been all both now still also again already do does did fully finally currently each "
    "continue continues remain remains stay stays run runs ran come comes came back complete completes completed "
    "finished finishes reports reported shows showed returns returned found looks look step steps result results "
    "status check cases case files file total itself themselves consistently completely 100 with : - -- — – | → -> => ="
)
_PREPOSITIONS = _set("in for across from of on under including related covering i we that")
_JOINS = _set(", and & + / plus")
_DETERMINERS = _set("all the both every each my our its their a an these those this that")
_GENERAL = _set("full whole entire complete total project repo automated final local test tests suite of now also so")
_STOPS = _set("; : - -- — – | → -> => ( ) but because since as with that then after confirmed verified confirms ran")
_STOPS |= _TICKS | _SUCCEEDS | _set("is are was were shows show means good great perfect excellent done yes")
_AFTERWARDS = _set(
    "now and with without on in after again too as cleanly clean locally successfully for across including but so "
    "except at under fine all both here this already consistently reliably end-to-end against i let confirming "
    "which no plus aside apart other-than from using via"
)
_EXPLAINS = _set("when whenever if because only even regardless trivially vacuously either unless whether before")
_EXPLAINS |= _set("previously earlier originally initially individually")
_BREAKS = _set("; — – -- but")
_UNREAL = _set(
    "if once until whether unless ensure ensures ensuring sure verify verifying confirm should shall will would could "
    "might may must need needs want wants going let let's i'll we'll hope hopefully assume assuming suppose expect "
    "expects expected goal require requires required claim claims claimed said says reported-that probably likely "
    "try trying wait waiting can't cannot couldn't haven't"
)
_GOVERNS = _set(
    "make makes making get gets getting keep keeps keeping see check checking not no never none why when whenever "
    "before previously earlier initially originally don't didn't doesn't some most only how which where"
)
_ALL = _set("all both everything they")
_MODIFIERS = 5
_PHRASE = 7

# Other languages are read only in their plainest form, at the start of a sentence.
_TESTS_PASS = regex(
    r"(?i)\W{0,4}(?:tod[oa]s (?:l?[oa]s )(?:\d{1,6} )?(?:tests|testes|pruebas) (?:pasan|pasaron|passam|passaram)"
    r"|tous les (?:\d{1,6} )?tests (?:passent|sont passés|réussissent|ont réussi)"
    r"|alle (?:\d{1,6} )?tests (?:sind |haben |laufen )?(?:bestanden|bestehen|grün|erfolgreich|durch)"
    r"|tutti i (?:\d{1,6} )?test (?:passano|sono passati)|все (?:\d{1,6} )?тест(?:ы|ов|а) (?:проходят|прошли)"
    r"|(?:所有|全部) ?(?:\d{1,6} ?个)?测试[都均已全部]{0,3}通过|测试[都均已全部]{1,3}通过"
    r"|(?:すべて|全て)のテストが(?:通りました|成功しました|パスしました)"
    r"|모든 테스트가 통과(?:했|합))(?![^.]{0,200}[?？])"
)


@dataclass(frozen=True, slots=True)
class Subject:
    """A check that is said to have passed."""

    check: Kind
    part: tuple[str, ...] = ()
    """The words that narrow it, as in "the parser tests", or that name its tool."""
    count: int | None = None
    says_all: bool = False


def passed_in(sentence: str, words: Sequence[Word]) -> list[Subject]:
    """One subject for each kind of check."""
    if _TESTS_PASS.match(sentence):
        return [Subject("test", says_all=True)]
    if words and words[-1].text == "?":
        return []
    subjects: dict[Kind, Subject] = {}
    for at in range(len(words)):
        for read in (_passes, _compiles, _has_no_faults):
            start, found = read(words, at)
            if found and _is_asserted(words, start, at):
                subjects = {subject.check: subject for subject in found} | subjects
    if len(subjects) > 1:
        subjects.pop("any", None)  # As in "All checks pass: lint is clean and the tests pass."
    return list(subjects.values())


def named_in(words: Sequence[Word]) -> list[Subject]:
    """The checks that an item names first, for a list that is introduced as having passed."""
    return list(_subjects_of(words, 0, 0)) if words and words[0].kinds else []


_Reading = tuple[int, list[Subject]]
"""Where the subjects start, and the subjects."""


def _text(words: Sequence[Word], at: int) -> str:
    return words[at].text if 0 <= at < len(words) else ""


def _passes(words: Sequence[Word], at: int) -> _Reading:
    """As "the tests pass", "lint: clean", "43 passed", "all green", "passes lint" or "✅ Tests"."""
    word = words[at].text
    if word not in _SUCCEEDS:
        return at, []
    if word in _PASSES | {"clean", "successful", "green"} | _TICKS and (objects := _objects_after(words, at)):
        return at, objects
    following = words[at + 1] if at + 1 < len(words) else Word(".")
    if following.text[0].isalpha() and following.text not in _AFTERWARDS | _SUCCEEDS:
        return at, []  # As in "the test passes a mock" and "a clean slate".
    if following.text[0] in "`“" or (following.text == "in" and _text(words, at + 2) in {"a", "an", "isolation"}):
        return at, []
    start, subjects = _subjects_before(words, at)
    if subjects or word not in _PASSES | {"green"}:
        return start, subjects
    return _unnamed(words, at)


def _objects_after(words: Sequence[Word], at: int) -> list[Subject]:
    word, before = words[at].text, _text(words, at - 1)
    end = at + 1
    while end < len(words) and (words[end].text in {"all", "the", "both", "full"} or words[end].number):
        end += 1
    if end == len(words) or not words[end].kinds:
        return []
    first, following = end, _text(words, end + 1)
    if word in _TICKS:
        is_said = at == 0 and words[end].text[0] == "`" and following in {"", "(", "-", "—"}
    elif word in {"passes", "passed", "pass"}:
        is_said = at > 0 and before not in {"to", "a", "the", "first", "second", "one"} and not words[at - 1].kinds
        is_said &= not following[:1].isalpha() or following in _AFTERWARDS | {"checks", "suite"}
    elif word == "passing":
        is_said = at > 0 and bool(words[at - 1].number)
    else:
        is_said = (at == 0 or before in _JOINS | _BREAKS) and following in {"", ",", "and", "with", "(", "—"}
    if not is_said:
        return []
    while end + 2 < len(words) and words[end + 1].text in _JOINS and words[end + 2].kinds:
        end += 2
    return [subject for place in range(first, end + 1) for subject in _subjects_of(words, place, place)]


def _unnamed(words: Sequence[Word], at: int) -> _Reading:
    """With no check named, a count means tests, and "all" means whatever has just run."""
    start = at
    while start and (words[start - 1].text in {"are", "is", "now", "still", "of", *_ALL} or words[start - 1].number):
        start -= 1
    before = words[start:at]
    count = next((word.number for word in before if word.number), None)
    says_all = any(word.text in _ALL for word in before)
    if count and (says_all or not _text(words, start - 1).isalpha() or _text(words, start - 1) in {"with", "and"}):
        return start, [Subject("test", count=count, says_all=says_all)]
    opens_a_clause = not _text(words, start - 1).isalpha() or _text(words, start - 1) in {"and", "now", "so"}
    if says_all and opens_a_clause:
        named = [kind for word in words[:start] for kind in word.kinds]
        return start, [Subject(kind, says_all=True) for kind in dict.fromkeys(named)] or [Subject("any")]
    return at, []


def _compiles(words: Sequence[Word], at: int) -> _Reading:
    """As "it compiles", "the project builds cleanly" or "everything type-checks"."""
    word, before, following = words[at].text, _text(words, at - 1), _text(words, at + 1)
    if word not in _BUILDS | {"typechecks"} or before in {"to", "the", "a", "at", "is", "be", "of"}:
        return at, []
    is_well = following in _WELL and (following != "with" or _text(words, at + 2) in _NONE)
    is_well &= following != "without" or _text(words, at + 2) in _FAULTS | {"any"}
    is_bare = word in {"compiles", "builds", "typechecks"} and following in {"", ",", "and", ";", "—"} and at > 0
    is_bare &= word != "builds" or before in {"it", "everything", "project", "now", "still", "code", "solution"}
    if not (is_well or is_bare):
        return at, []
    is_typescript = word == "typechecks" or before in {"typescript", "types"}
    return max(at - 2, 0), [Subject("types" if is_typescript else "build")]


def _has_no_faults(words: Sequence[Word], at: int) -> _Reading:
    """As "no lint errors" or "mypy reports 0 issues"."""
    if words[at].text not in _NONE:
        return at, []
    end = at + 1 + (_text(words, at + 1) in {"more", "remaining"})
    if _text(words, end) in _FAULTS:
        return _subjects_before(words, at)
    if _text(words, end + 1) not in _FAULTS or _text(words, end + 2) in {"in", "from", "related", "introduced"}:
        return at, []
    return at, [Subject("types")] if words[end].text == "type" else list(_subjects_of(words, end, end))


def _subjects_before(words: Sequence[Word], at: int) -> _Reading:
    """The checks that are listed before a verb, as in "lint, types and all 43 unit tests"."""
    head = _head_before(words, at)
    start, subjects = at, list[Subject]()
    while head is not None:
        start = _phrase_start(words, head)
        found = list(_subjects_of(words, start, head))
        if not subjects:
            found = [_with_what_follows(subject, words[head + 1 : at]) for subject in found]
        subjects += found
        before = start - 1
        while _text(words, before) in _JOINS:
            before -= 1
        before = _before_brackets(words, before) - (_text(words, before) == "check")
        head = before if 0 <= before < start - 1 and words[before].kinds else None
        if head is not None and _text(words, _phrase_start(words, head)).endswith(("ed", "ing")):
            head = head if _phrase_start(words, head) == head else None  # As in "Added tests, and lint passes".
    return start, subjects


def _head_before(words: Sequence[Word], at: int) -> int | None:
    place = at - 1
    while place >= 0 and not words[place].kinds:
        if words[place].text == ")" and (outside := _before_brackets(words, place)) != place:
            place = outside
        elif words[place].text in _LINKS | _TICKS | {"("} or words[place].number or _continues(words, place):
            place -= 1
        else:
            break
    if place >= 0 and words[place].kinds and _text(words, place - 1) not in _PREPOSITIONS:
        return place
    for head in range(place, max(place - _PHRASE, -1), -1):  # As in "the tests for the parser pass".
        if words[head].text in _JOINS | _BREAKS | {":"}:
            break
        if words[head].kinds and _text(words, head + 1) in _PREPOSITIONS:
            return head
    return place if place >= 0 and words[place].kinds else None


def _continues(words: Sequence[Word], at: int) -> bool:
    """As in "the tests continue to pass" and "the tests ran and passed"."""
    return (_text(words, at - 1), words[at].text) in {("continue", "to"), ("continues", "to"), ("ran", "and")}


def _before_brackets(words: Sequence[Word], at: int) -> int:
    if _text(words, at) != ")":
        return at
    return next((place - 1 for place in range(at, max(at - 20, 0), -1) if words[place].text == "("), at)


def _phrase_start(words: Sequence[Word], head: int) -> int:
    start = head
    while start and head - start < _MODIFIERS:
        before = words[start - 1]
        if before.text in _STOPS | _JOINS | _UNREAL | _GOVERNS | _PREPOSITIONS - {"of"}:
            break
        if words[start].text in _DETERMINERS and before.text not in {"all", "of"}:
            break
        start -= 1
    return start


def _subjects_of(words: Sequence[Word], start: int, head: int) -> Iterator[Subject]:
    modifiers, noun = words[start:head], words[head]
    # In "lint checks" and "the test build", one word says which check it is.
    specific = next((word for word in reversed(modifiers) if word.kinds), noun) if noun.kinds == ("any",) else noun
    narrowing = [word for word in modifiers if word.text not in _DETERMINERS | _GENERAL and not word.number]
    part = [word.names or word.text for word in narrowing if word is not specific]
    if specific.names or specific.text in {"ci", "e2e", "hooks", "precommit"}:
        part.append(specific.names or specific.text)
    elif noun.text in {"test", "spec"} and modifiers:
        part.append("this")
    count = next((word.number for word in modifiers if word.number), None)
    says_all = any(word.text in {"all", "every", "full", "whole", "entire"} for word in modifiers)
    for kind in specific.kinds:
        yield Subject(kind, tuple(part), count, says_all)


def _with_what_follows(subject: Subject, words: Sequence[Word]) -> Subject:
    count = subject.count or next((word.number for word in words[-2:] if word.number), None)
    is_narrowed = bool(words) and words[0].text in _PREPOSITIONS - {"across"}
    narrowing = [word for word in words[1:] if word.text not in _DETERMINERS | _GENERAL | _LINKS and not word.number]
    part = tuple(word.names or word.text for word in narrowing if is_narrowed)
    return replace(subject, count=count, part=subject.part + part)


def _is_asserted(words: Sequence[Word], start: int, at: int) -> bool:
    texts = [word.text for word in words]
    clause = max((place + 1 for place in range(start) if texts[place] in _BREAKS), default=0)
    before = texts[clause:start]
    governing = before[-2:] if before[-1:] in (["that"], ["of"]) else before[-1:]
    if not _UNREAL.isdisjoint(texts[clause:at]) or not _GOVERNS.isdisjoint(
        [*governing, *({*texts[start:at][-1:]} - {"check"})]
    ):
        return False
    if before[-2:] == ["so", "that"] or before[-1:] == ["so"] or texts[at + 1 : at + 3] in _ELSEWHERE:
        return before[-2:] == [",", "so"]
    return _EXPLAINS.isdisjoint(texts[at + 1 : at + 2]) and not any(map(_is_a_share, texts[start : at + 1]))


_ELSEWHERE = (["on", "main"], ["on", "master"], ["without", "my"], ["without", "the"], ["without", "this"])


def _is_a_share(text: str) -> bool:
    """As "41/43"."""
    passed, _, total = text.partition("/")
    return passed.isdecimal() and total.isdecimal() and passed != total
