"""Loads search hits for display: grouped by session, each with its snippet and its link."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial, reduce
from operator import or_

from django.db.models import Q
from django.utils.http import urlencode

from sessions.models import LogEvent, Message, Passage, PlanStep, ToolCall
from sessions.queries.calls import logged_events
from sessions.queries.faults import load_around_faults
from sessions.queries.polls import name_polled_commands
from sessions.search import texts
from sessions.search.hits import Hit
from sessions.search.snippets import Highlighter, Piece
from todoboard.events.calls import merge_call
from todoboard.events.types import MessageEvent


@dataclass(frozen=True, slots=True)
class Result:
    """One hit, ready to display."""

    passage: Passage
    label: str
    url: str
    snippet: list[Piece]
    call: ToolCall | None = None
    headline: list[Piece] = field(default_factory=list)
    has_changed_it: bool = False
    """The call changed a file that the query names."""
    repeats_the_title: bool = False

    @property
    def url_with_matches(self) -> str:
        """Its address, with the matching words as they are spelled there, for the session page to bring into view."""
        if self.passage.kind not in (Passage.Kind.CALL, Passage.Kind.MESSAGE):
            return self.url
        matches = dict.fromkeys(piece.text for piece in self.snippet if piece.is_match)
        return "&".join([self.url, *(urlencode({"match": text}) for text in matches)])

    @property
    def at(self) -> datetime:
        return datetime.fromtimestamp(self.passage.second, UTC)


def results_by_session(hits: Sequence[Hit], highlighter: Highlighter) -> dict[int, list[Result]]:
    """Load hits in a few queries, grouped by top-level session. Any that were deleted are left out."""
    passages = Passage.objects.filter(pk__in=[hit.passage_id for hit in hits]).defer("words")
    load = partial(_results, highlighter=highlighter)
    loaded = load_around_faults(list(passages.prefetch_related("session")), load, _placeholder, "the search hit")
    results = {result.passage.pk: result for result in loaded}
    grouped = defaultdict(list)
    for hit in hits:
        if hit.passage_id in results:
            grouped[hit.root_id].append(results[hit.passage_id])
    return dict(grouped)


def _results(passages: Sequence[Passage], highlighter: Highlighter) -> Iterator[Result]:
    of_kind = defaultdict(list)
    for passage in passages:
        of_kind[passage.kind].append(passage)
    for kind, some in of_kind.items():
        yield from _LOADERS[kind](some, highlighter)


def _placeholder(passage: Passage) -> list[Result]:
    snippet = [Piece("An error in todoboard hides this match. See the server's log.")]
    return [Result(passage, Passage.Kind(passage.kind).label, passage.session.get_absolute_url(), snippet)]


def _titles(passages: list[Passage], highlighter: Highlighter) -> Iterator[Result]:
    for passage in passages:
        session = passage.session
        snippet = highlighter.snippet(texts.of_title(session))
        is_shown = session.parent_id is None and highlighter.finds_all_in(str(session))
        yield Result(passage, "Title", session.get_absolute_url(), snippet, repeats_the_title=is_shown)


def _steps(passages: list[Passage], highlighter: Highlighter) -> Iterator[Result]:
    wanted = {(passage.session_id, passage.reference): passage for passage in passages}
    for row in PlanStep.objects.filter(_any_of("step_id", wanted)):
        passage = wanted[row.session_id, row.step_id]
        url = passage.session.url_at(step=row.step_id)
        yield Result(passage, "Step", url, highlighter.snippet(texts.of_step(row.step)))


def _messages(passages: list[Passage], highlighter: Highlighter) -> Iterator[Result]:
    wanted = {(passage.root_id, int(passage.reference)): passage for passage in passages}
    for record in LogEvent.objects.filter(_any_of("seq", wanted)).exclude(payload=""):
        passage = wanted[record.session_id, record.seq]
        if isinstance(event := record.as_event(passage.session.name), MessageEvent):
            snippet = highlighter.snippet(texts.of_message(event.text))
            yield Result(passage, Message.Kind(event.role).label, passage.session.url_at(event=record.seq), snippet)


def _calls(passages: list[Passage], highlighter: Highlighter) -> Iterator[Result]:
    wanted = {(passage.session_id, passage.reference): passage for passage in passages}
    rows = {(row.session_id, row.call_id): row for row in ToolCall.objects.filter(_any_of("call_id", wanted))}
    for key, row in rows.items():
        row.session = wanted[key].session
    name_polled_commands(rows.values())
    for key, events in logged_events(rows.values()).items():
        row = rows[key]
        is_plain = highlighter.finds_all_in(row.gist)
        yield Result(
            wanted[key],
            row.tool or "Call",
            row.session.url_at(call=row.call_id),
            snippet=[] if is_plain else highlighter.snippet(texts.of_call(merge_call(events)).removeprefix(row.gist)),
            call=row,
            headline=highlighter.snippet(row.gist),
            has_changed_it=any(map(highlighter.finds_all_in, row.facts.files)),
        )


def _any_of(name: str, pairs: Collection[tuple[int, object]]) -> Q:
    values = defaultdict(list)
    for session, value in pairs:
        values[session].append(value)
    return reduce(or_, (Q(session=session, **{f"{name}__in": each}) for session, each in values.items()))


_LOADERS = {
    Passage.Kind.TITLE.value: _titles,
    Passage.Kind.STEP.value: _steps,
    Passage.Kind.MESSAGE.value: _messages,
    Passage.Kind.CALL.value: _calls,
}
