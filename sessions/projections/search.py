"""Keep one passage in the search index for each title, step, message and call."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from hashlib import blake2b
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Substr

from sessions.db.bulk import candidates
from sessions.db.prepared import prepared
from sessions.models import AgentSession, Passage, PlanStep, ToolCall
from sessions.projections.batch import Batch
from sessions.search import texts, words
from sessions.search.backends import backend
from sessions.search.backends.base import second_of
from todoboard.events.types import MessageEvent, SessionEvent

Kind = Passage.Kind

_CHARS_AT_ONCE = 1_000_000
_UNAPPLIED = (ToolCall.Outcome.REFUSED, ToolCall.Outcome.UNREADABLE)


class _Draft(NamedTuple):
    agent: AgentSession
    kind: Passage.Kind
    reference: object
    at: datetime
    text: str
    """Empty for something that should not be found, or no longer."""
    marks: tuple[str, ...] = ()
    """The words that filters look for."""
    is_new: bool = False
    """It cannot have a passage yet."""

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.reference}"

    def digest(self) -> int:
        content = f"{second_of(self.at)} {self.marks} {self.text}".encode()
        return int.from_bytes(blake2b(content, digest_size=8).digest(), signed=True)


def save(batch: Batch) -> None:
    """Needs the steps saved."""
    _forget_unplanned_steps(batch)
    drafts = sorted([*_titles(batch), *_steps(batch), *_messages(batch), *_calls(batch)], key=lambda draft: draft.at)
    keys = defaultdict(set)
    for draft in drafts:
        if not draft.is_new:
            keys[draft.agent.pk].add(draft.key)
    stored = {(session, key): (pk, digest) for session, key, pk, digest in candidates(_digests, keys)}

    outdated, new = [], []
    for draft in drafts:
        digest = draft.digest()
        pk, stored_digest = stored.get((draft.agent.pk, draft.key), (None, None))
        if digest != stored_digest:
            if pk:
                outdated.append(pk)
            if draft.text:
                new.append((draft, digest))
    if outdated:
        Passage.objects.filter(pk__in=outdated).delete()
    _index(new)


def purge() -> None:
    """Drop the words of deleted passages. It may rewrite the whole index, so call it after an erasure commits."""
    backend().purge()


def _index(drafts: Iterable[tuple[_Draft, int]]) -> None:
    """Some at a time, since on its way into the index a text takes several times its size in memory."""
    some, chars = [], 0
    for draft, digest in drafts:
        marks = (words.tag("kind", draft.kind), *draft.marks)
        some.append((_passage(draft, digest), words.indexed_words(draft.text, marks)))
        if (chars := chars + len(draft.text)) >= _CHARS_AT_ONCE:
            backend().add(some)
            some, chars = [], 0
    if some:
        backend().add(some)


@prepared
def _digests(agents: Collection[int], keys: Collection[str]) -> QuerySet[Passage, Any]:
    return Passage.objects.filter(session__in=agents, key__in=keys).values_list("session", "key", "pk", "digest")


def _titles(batch: Batch) -> Iterator[_Draft]:
    concerned = set()
    for logged in batch.events:
        agent = batch.agent_of(logged)
        if isinstance(logged.event, SessionEvent):
            concerned.add(agent)
        concerned.update(each for each in (agent, agent.root) if logged.record.at == each.summary.started_at)
    for agent in concerned:
        yield _Draft(agent, Kind.TITLE, "", agent.summary.started_at or agent.started_at, texts.of_title(agent))


def _steps(batch: Batch) -> Iterator[_Draft]:
    for fold in batch.folds:
        before = {} if fold.replaces_revisions else {step.id: step for step in fold.base.steps}
        for step in fold.changed_steps:
            # Most changes are ticks, which leave the text as it was.
            text = texts.of_step(step)
            if step.id not in before or text != texts.of_step(before[step.id]):
                yield _Draft(fold.session, Kind.STEP, step.id, step.planned_at, text)


def _forget_unplanned_steps(batch: Batch) -> None:
    """A late call can show that what looked like a new step was none."""
    if refolded := [fold.session for fold in batch.folds if fold.replaces_revisions]:
        prefix = f"{Kind.STEP}:"
        step = PlanStep.objects.filter(session=OuterRef("session"), step_id=Substr(OuterRef("key"), len(prefix) + 1))
        Passage.objects.filter(~Exists(step), session__in=refolded, key__startswith=prefix).delete()


def _messages(batch: Batch) -> Iterator[_Draft]:
    for logged in batch.events:
        agent, event = batch.agent_of(logged), logged.event
        if isinstance(event, MessageEvent) and event.text.strip() and agent.summary.counts(event):
            text = texts.of_message(event.text)
            yield _Draft(agent, Kind.MESSAGE, logged.record.seq, logged.record.at, text, is_new=True)


def _calls(batch: Batch) -> Iterator[_Draft]:
    logged_now = {(logged.record.session_id, logged.record.seq) for logged in batch.events}
    for merged in batch.calls.values():
        row = merged.row
        # A todo call repeats the whole list, whose steps are passages already.
        is_repeat = row.facts.role == "plan" and row.outcome not in _UNAPPLIED
        marks = (words.tag("tool", row.tool), *words.changed_files_words(row.facts.files))
        is_new = (row.root_id, row.seq) in logged_now
        if is_repeat and is_new:
            continue
        text = "" if is_repeat else texts.of_call(merged.call) or row.tool
        yield _Draft(row.session, Kind.CALL, row.call_id, row.started_at, text, marks, is_new)


def _passage(draft: _Draft, digest: int) -> Passage:
    agent = draft.agent
    return Passage(
        session_id=agent.pk,
        root_id=agent.root_id,
        project_id=agent.project_id,
        key=draft.key,
        second=second_of(draft.at),
        digest=digest,
    )
