"""Loading review comments with the text of the step or call that each is about."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import QuerySet

from sessions.db.bulk import candidates
from sessions.models import Comment, PlanStep
from sessions.queries.calls import calls_by_id


@dataclass(frozen=True, slots=True)
class CommentWithSubject:
    """A comment with the text of its subject."""

    comment: Comment
    subject: str
    """The step or the call as it reads now. Empty for the plan, and for what has been erased."""

    @property
    def url(self) -> str:
        """Where the subject is shown."""
        comment = self.comment
        if comment.call_id:
            return comment.session.url_at(call=comment.call_id)
        return comment.session.url_at(step=comment.step_id) if comment.step_id else comment.session.get_absolute_url()


def with_subjects(comments: QuerySet[Comment]) -> list[CommentWithSubject]:
    """Load comments with their subjects, in at most three queries."""
    rows = list(comments.select_related("session__parent"))
    step_ids, call_ids = defaultdict(set), defaultdict(set)
    for row in rows:
        if row.step_id:
            step_ids[row.session_id].add(row.step_id)
        elif row.call_id:
            call_ids[row.session_id].add(row.call_id)
    steps = candidates(_steps_by_id, step_ids)
    calls = calls_by_id(call_ids)
    subjects = {(step.session_id, step.step_id, ""): str(step) for step in steps}
    subjects |= {(call.session_id, "", call.call_id): str(call) for call in calls}
    return [CommentWithSubject(row, subjects.get((row.session_id, row.step_id, row.call_id), "")) for row in rows]


def _steps_by_id(agents: Collection[int], step_ids: Collection[str]) -> QuerySet[PlanStep]:
    return PlanStep.objects.filter(session__in=agents, step_id__in=step_ids)
