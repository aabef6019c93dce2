"""The finding filter: which findings it means, and which calls they cite."""

from typing import Any

from django.db.models import BooleanField, Func, OuterRef, Q

from sessions.models import Finding
from sessions.models.findings import FindingQuerySet

ANY_FINDING = "any"


class _ListHolds(Func):
    """Whether a JSON list holds a string. Django has no such lookup for SQLite."""

    function = "jsonb_exists"
    output_field = BooleanField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "EXISTS (SELECT 1 FROM json_each(%(expressions)s)"
        return self.as_sql(compiler, connection, template=template, arg_joiner=") WHERE value = ", **context)


def findings_of_kind(kind: str) -> FindingQuerySet:
    raised = Finding.objects.raised()
    return raised if kind == ANY_FINDING else raised.filter(kind=kind)


def findings_citing_the_call(kind: str) -> FindingQuerySet:
    """A subquery for a `ToolCall`: the findings of its agent, or of that one's parent, that it is evidence for."""
    is_own = Q(session=OuterRef("session")) | Q(session=OuterRef("root"))
    cites_it = is_own & Q(_ListHolds("evidence", OuterRef("call_id")))
    # Steps that were left open have no evidence but the list as it last stood.
    is_last_list = Q(session=OuterRef("plan_of"), session__plan_folded_until=OuterRef("started_at"))
    return findings_of_kind(kind).filter(cites_it | Q(is_last_list, kind=Finding.Kind.LEFT_OPEN), root=OuterRef("root"))
