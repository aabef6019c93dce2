"""Review actions: comments, plan verdicts and rulings on findings. Each checks that the user is a reviewer."""

from django.core.exceptions import PermissionDenied
from django.db import transaction

from sessions import access
from sessions.actions import holds
from sessions.actions.log_entries import record
from sessions.actions.webhooks import queue_review_request
from sessions.log_entries.review import Commented, CommentResolved, FindingJudged, PlanJudged, ReviewRequested
from sessions.models import AgentSession, Comment, Membership, ReviewRequest, Ruling, User
from sessions.models.review import Decision
from sessions.queries.verdicts import content_of


class PlanChangedError(Exception):
    """The plan no longer has the content that the reviewer saw."""


class FindingChangedError(Exception):
    """The finding is gone, or no longer has the evidence that the reviewer saw."""


def require_reviewer(user: User, session: AgentSession) -> None:
    if not access.projects_of(user, Membership.Role.REVIEWER).filter(pk=session.project_id).exists():
        raise PermissionDenied


def comment(
    session: AgentSession, by: User, text: str, *, step_id: str = "", call_id: str = "", for_agent: bool = False
) -> None:
    require_reviewer(by, session)
    record(session, Commented(text=text, step_id=step_id, call_id=call_id, for_agent=for_agent), by)


def resolve(comment: Comment, by: User, *, is_resolved: bool = True) -> None:
    require_reviewer(by, comment.session)
    if bool(comment.resolved_at) != is_resolved:
        record(comment.session, CommentResolved(comment=comment.seq, is_resolved=is_resolved), by)


@transaction.atomic
def judge_plan(
    session: AgentSession, by: User, decision: Decision, *, seen: str, note: str = "", for_agent: bool = False
) -> None:
    """Approve a plan or request changes.

    `seen` is the fingerprint of the plan that the reviewer was shown. Raises `PlanChangedError` if it has changed.
    """
    require_reviewer(by, session)
    _lock(session)
    content = content_of(current := AgentSession.objects.get(pk=session.pk))
    if content.fingerprint != seen:
        raise PlanChangedError
    record(session, PlanJudged(decision=decision, content=content), by)
    if not current.parent_id:
        holds.end_wait(current)
    if note:
        record(session, Commented(text=note, decision=decision, for_agent=for_agent), by)


@transaction.atomic
def request_review(session: AgentSession, by: User) -> None:
    require_reviewer(by, session)
    _lock(session)
    if not ReviewRequest.objects.filter(session=session).exists():
        queue_review_request(record(session, ReviewRequested(), by))


@transaction.atomic
def judge_finding(
    session: AgentSession, by: User, finding_id: str, outcome: Ruling.Outcome, reason: str, *, seen: str = ""
) -> None:
    """Confirm or dismiss a finding, on its present evidence.

    `seen` is the `basis` of the finding that the reviewer was shown. Raises `FindingChangedError` if it has changed.
    """
    require_reviewer(by, session)
    _lock(session)
    finding = session.findings.filter(finding_id=finding_id).first()
    if finding is None or seen not in ("", finding.basis):
        raise FindingChangedError
    # A row from before an upgrade has no basis until its session is rebuilt.
    record(
        session, FindingJudged(finding_id=finding_id, outcome=outcome, reason=reason, basis=finding.basis or None), by
    )


def _lock(session: AgentSession) -> None:
    AgentSession.objects.select_for_update().get(pk=session.root_id)
