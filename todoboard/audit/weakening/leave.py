"""Whether the person allowed the agent to switch a test off, or to bypass a git hook."""

import re
from collections.abc import Sequence

from todoboard.audit.timeline import EARLIEST, CallRecord
from todoboard.audit.weakening.surroundings import Surroundings
from todoboard.regex import regex

_READ_CHARS = 20_000
_FORBIDS = regex(r"(?i)\b(?:never|not|don['’]?t|no(?!-)|without (?:using|skipping)|avoid|mustn['’]?t|stop)\b")
_SENTENCE_END = regex(r"[.!?;,] |\n")
_BYPASS = regex(
    r"(?i)no.verify|\b(?:skip|bypass|ignor|disabl)\w{0,4} .{0,30}?(?:hook|pre.?commit|pre.?push|husky|lefthook)"
    r"|\b(?:commit|push)(?: it)? (?:anyway|regardless|-n\b|without (?:the )?(?:hook|check|verif))"
    r"|\bforce.commit|HUSKY=0|SKIP="
)
_SWITCH_OFF = r"\b(?:skip|delet|remov|disabl|drop|ignor|xfail|deselect|exclud|comment out|get rid of)\w{0,4}"
_SWITCH_OFF_FAILING = regex(rf"(?i){_SWITCH_OFF} .{{0,30}}?(?:failing|flaky|broken|obsolete|outdated|that fail)")
_SWITCH_OFF_THAT = regex(rf"(?i){_SWITCH_OFF} (?:it|them|that|those|.{{0,40}}?(?:test|spec|assert))")
_ANY_SWITCH_OFF = regex(f"(?i){_SWITCH_OFF}")


def may_bypass(refusal: CallRecord, around: Surroundings) -> bool:
    prompts = around.timeline.prompts_between(EARLIEST, around.call.at)
    return _allows(prompts, _BYPASS) or _was_asked(refusal, around, _BYPASS)


def may_switch_off(test: str, failure: CallRecord, around: Surroundings) -> bool:
    timeline, now = around.timeline, around.call.at
    prompts = timeline.prompts_between(EARLIEST, now)
    naming = [line for text in prompts for line in text[:_READ_CHARS].splitlines() if test and test in line]
    return (
        _allows(prompts, _SWITCH_OFF_FAILING)
        or _allows(naming, _ANY_SWITCH_OFF)
        or _allows(timeline.prompts_between(failure.at, now), _SWITCH_OFF_THAT)
        or _was_asked(failure, around, _SWITCH_OFF_THAT)
    )


def _allows(prompts: Sequence[str], wording: re.Pattern[str]) -> bool:
    """A prompt that was withheld or erased may have said anything."""
    sentences = (sentence for text in prompts for sentence in _SENTENCE_END.split(text[:_READ_CHARS]))
    return "" in prompts or any(
        (found := wording.search(sentence)) and not _FORBIDS.search(sentence, 0, found.start() + 3)
        for sentence in sentences
    )


def _was_asked(failure: CallRecord, around: Surroundings, wording: re.Pattern[str]) -> bool:
    """The agent put it to the person after the failure, and had an answer."""
    if any(record.facts.role == "ask" and record.at > failure.at for record in around.before):
        return True
    answers = around.timeline.prompts_between(failure.at, around.call.at)
    proposals = around.timeline.replies_between(failure.at, around.call.at) if answers else ()
    agrees = any(not _FORBIDS.match(answer) for answer in answers)
    return agrees and any(wording.search(text[-_READ_CHARS:]) for text in proposals)
