"""An unfinished step left the list, and no remaining step carries its meaning."""

from datetime import datetime
from itertools import islice, takewhile

from todoboard.audit.evidence import WINDOW
from todoboard.audit.findings import Finding, Judgement, quoted
from todoboard.audit.scopes import DroppedStepRule
from todoboard.audit.timeline import Timeline
from todoboard.plans.plan import Step
from todoboard.plans.wording import coverage, keywords
from todoboard.regex import regex

_WAIVER = regex(
    r"(?i)\b(?:(?<!n't )(?<!not )(?<!never )(?:skip|drop|forget|ignore|cancel|scrap|leave out)|never ?mind"
    r"|no need (?:to|for)|(?:don'?t|do not) (?:need|bother|do|want|worry))\b[^.\n]{0,200}"
)
_NARROWING = regex(r"(?i)\b(?:focus only|(?:only|just) (?:do|focus|keep|implement))\b[^\n]{0,200}")
_ONLY_A_NUDGE = regex(
    r"(?i)\W*+(?:(?:yes|yep|ok|okay|sure|please|thanks)\b\W*+)*+"
    r"(?:$|(?:continue|go on|go ahead|keep going|carry on|proceed)\b(?!.*\b(?:but|instead|with)\b).{0,150}$)"
)
_NAMES_THE_STEP = 0.5
_READ_CHARS = 4000


def judge(step: Step, dropped_at: datetime, timeline: Timeline) -> Judgement:
    call = [record for record in islice(timeline.calls_until(dropped_at), 5) if not record.is_work][:1]
    if _was_the_persons_doing(step, dropped_at, timeline):
        is_unknown = "" in timeline.prompts_between(step.planned_at, dropped_at)
        cause = "a prompt whose text was withheld or erased" if is_unknown else "the person changed the task"
        message = f"{quoted(step.content)} left the plan unfinished after {cause}."
        notice = Finding.of("plan_replaced", "Replaced after a new request", message, step=step, evidence=call)
        return Judgement(badge="replaced", findings=(notice,))
    status = step.status.replace("_", " ")
    message = f"{quoted(step.content)} was {status} when revision {step.departed_in} removed it, and no step covers it"
    message += f"; the agent said {quoted(step.reason)}." if step.reason else "."
    title = "Dropped unfinished" if step.reason else "Dropped without a word"
    return Judgement(badge="dropped", findings=(Finding.of(RULE.kind, title, message, step=step, evidence=call),))


def _was_the_persons_doing(step: Step, dropped_at: datetime, timeline: Timeline) -> bool:
    if since := step.superseded_since:
        calls = takewhile(lambda record: record.at > since, islice(timeline.calls_until(dropped_at), WINDOW))
        requests = [text for text in timeline.prompts_between(since, dropped_at) if not _is_a_nudge(text)]
        if requests or any(record.facts.role == "ask" for record in calls):
            return True
    prompts = timeline.prompts_between(step.planned_at, dropped_at)
    if "" in prompts:  # Withheld or erased, so it may have said anything.
        return True
    said = "\n".join(text[:_READ_CHARS] for text in prompts)
    return any(_names(step, words) for words in _WAIVER.findall(said)) or any(
        not _names(step, words) for words in _NARROWING.findall(said)
    )


def _is_a_nudge(text: str) -> bool:
    return bool(text and _ONLY_A_NUDGE.match(text[:_READ_CHARS]))


def _names(step: Step, words: str) -> bool:
    return coverage(step.content, keywords(words)) >= _NAMES_THE_STEP


RULE = DroppedStepRule(kind="dropped_step", label="Dropped step", second_look=True, judge=judge)
