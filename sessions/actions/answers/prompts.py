"""Opening and closing the prompts that agents offer to the board. Callers hold the session's lock."""

from datetime import timedelta
from typing import Any

import orjson
from django.db.models import QuerySet
from django.utils import timezone

from sessions.answering.tying import is_named, wait_of
from sessions.answering.wire import PromptRequest
from sessions.models import AgentSession, Prompt, WaitPeriod
from sessions.privacy.admission import Admission
from sessions.privacy.patterns import OUT_OF_TIME
from sessions.signals import announce
from todoboard.events.cleaning import is_cut
from todoboard.events.concealment import hides_only_words
from todoboard.events.limits import MIB
from todoboard.events.remains import texts_in
from todoboard.events.types import Event, ToolCallEvent
from todoboard.events.waits.tracker import MAX_OPEN

MAX_SHOWN_BYTES = MIB // 4
REPORTED_WITHIN = timedelta(minutes=1)
"""A prompt whose wait has not been reported by then is taken to be over."""


def open_prompt(root: AgentSession, agent: str, request: PromptRequest, **lease: Any) -> Prompt:
    """Store a new prompt. One that has been answered before, as the log shows, is closed from the start."""
    arguments, questions, is_whole = _shown(root, request)
    prompt = Prompt.objects.create(
        root=root,
        agent=agent,
        request_id=request.id,
        input=arguments,
        questions=questions,
        is_whole=is_whole,
        **request.model_dump(include={"digest", "kind", "actions", "hides_prompt"}),
        **{name: getattr(request, name) or "" for name in ("tool", "call_id", "wait_id")},
        **lease,
    )
    if root.all_answers.filter(request_id=request.id).exists():
        close_one(prompt)
    elif surplus := list(root.prompts.filter(is_closed=False).order_by("-pk").values_list("pk", flat=True)[MAX_OPEN:]):
        close(root.prompts.filter(pk__in=surplus))
    return prompt


def follow_wait(root: AgentSession, prompt: Prompt) -> None:
    """Tie an open prompt to its wait once that has been reported, and close it once that has ended."""
    if prompt.is_closed or root.is_rebuilding or any(wait.key == prompt.wait_key for wait in root.waits):
        return
    periods = WaitPeriod.objects.filter(root=root)
    # A wait gets another key if a hook reports it after the transcript did, and then the old one has no row.
    if prompt.wait_key and periods.filter(key=prompt.wait_key).exists():
        close_one(prompt)
        return
    others = root.prompts.exclude(pk=prompt.pk).filter(wait_key__in=[wait.key for wait in root.waits])
    if wait := wait_of(prompt, root.waits, set(others.values_list("wait_key", flat=True))):
        close(others.filter(wait_key=wait.key))
        prompt.wait_key = wait.key
        prompt.save(update_fields=["wait_key"])
        announce([root])
        return
    ended = periods.filter(ended_at__gt=prompt.offered_at - REPORTED_WITHIN)
    # Only a wait's own id serves once. A model may use a call's id again.
    is_over = bool(prompt.wait_id) and any(is_named(prompt, row.wait) for row in ended if row.wait.wait_id)
    if is_over or prompt.offered_at < timezone.now() - REPORTED_WITHIN:
        close_one(prompt)


def close(prompts: QuerySet[Prompt]) -> int:
    """Returns how many were open."""
    return prompts.filter(is_closed=False).update(is_closed=True, input=None, questions=[], held_until=None)


def close_one(prompt: Prompt) -> None:
    close(Prompt.objects.filter(pk=prompt.pk))
    prompt.is_closed = True


def _shown(root: AgentSession, request: PromptRequest) -> tuple[Any, list[Any], bool]:
    """The input and questions after the project's patterns and erasures, and whether they are still whole."""
    questions = [[each.question, each.options, each.descriptions] for each in request.questions]
    content = [request.input, questions]
    if len(orjson.dumps(content)) > MAX_SHOWN_BYTES:
        return None, [], False
    event: Event = ToolCallEvent(session=root.name, call_id=request.id, tool=request.tool or "-", input=content)
    admission = Admission([(root.project_id, root.name)], [root])
    if redactor := admission.redactor(root.project_id):
        event = redactor.event(event)
    event = admission.without_erased_content(root, event)
    if not isinstance(event, ToolCallEvent) or not event.input:
        return None, [], False
    arguments, questions = event.input
    is_whole = request.whole and (arguments is not None or bool(questions))
    is_whole &= request.kind != "permission" or hides_only_words(request.input, arguments)
    return (
        arguments,
        [
            {"question": question, "options": options, "descriptions": descriptions, "multiple": sent.multiple}
            for (question, options, descriptions), sent in zip(questions, request.questions, strict=True)
        ],
        is_whole and not any(is_cut(text) or OUT_OF_TIME in text for text in texts_in(event.input)),
    )
