"""Answers from the board, for the conversation, the audit view, the report and the API."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.db.models import QuerySet

from sessions.models import AgentSession, Answer, ToolCall, WaitPeriod
from sessions.models.answers import Result
from sessions.queries.paging import Page, newest_first
from todoboard.audit.review_documents import AnswerDocument
from todoboard.events.headline import headline


def answers_in(project_ids: Collection[int], cursor: str | None, size: int) -> Page[Answer]:
    answers: QuerySet[Answer] = Answer.objects.with_progress().filter(root__project__in=project_ids)
    page = newest_first(answers.select_related("session__parent"), "at", cursor, size)
    add_subjects(page.items)
    return page


def answers_to(session: AgentSession) -> list[Answer]:
    """Those to an agent and its subagents, oldest first."""
    answers = Answer.objects.with_progress().filter(root=session.root_id).order_by("seq")
    found = list(answers.filter(session=session) if session.parent_id else answers)
    add_subjects(found)
    return found


def answer_documents(session: AgentSession) -> dict[int, list[AnswerDocument]]:
    """By the agent that each was for."""
    documents = defaultdict(list)
    for answer in answers_to(session):
        fields = {
            "id": answer.seq,
            "subject": answer.subject or None,
            "call_id": answer.call_id or None,
            "result": answer.result or ("on_its_way" if answer.is_on_its_way else Result.UNACKNOWLEDGED),
        }
        documents[answer.session_id].append(AnswerDocument.model_validate(vars(answer) | fields))
    return documents


def add_subjects(answers: Sequence[Answer]) -> None:
    """Fill in what each one answered. That is read from its wait, so that erasing the wait's text leaves no copy."""
    keys = {answer.wait_key for answer in answers} - {""}
    periods = WaitPeriod.objects.filter(root__in={answer.root_id for answer in answers}, key__in=keys)
    reasons = {(period.root_id, period.key): period.wait.reason for period in periods}
    for answer in answers:
        answer.subject = headline((reasons.get((answer.root_id, answer.wait_key)) or "").strip().replace("\n", " ⏎ "))


def add_answers(calls: Sequence[ToolCall]) -> None:
    """Give each call the latest answer to its prompt."""
    answers = Answer.objects.with_progress().filter(
        session__in={call.session_id for call in calls}, call_id__in={call.call_id for call in calls}
    )
    latest = {(answer.session_id, answer.call_id): answer for answer in answers.order_by("seq")}
    for call in calls:
        call.answer = latest.get((call.session_id, call.call_id))
