"""The finding filter: which findings it means, and which calls they cite."""

from typing import Any

from django.db.models import BooleanField, Exists, Func, OuterRef, Q, QuerySet

from sessions.models import Finding, ToolCall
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


def cited_by_findings(calls: QuerySet[ToolCall], kind: str) -> QuerySet[ToolCall]:
    """The calls that are evidence for a finding of their own agent, or of its parent."""
    citing = findings_of_kind(kind).filter(
        Q(session=OuterRef("session")) | Q(session=OuterRef("root")),
        _ListHolds("evidence", OuterRef("call_id")),
        root=OuterRef("root"),
    )
    return calls.filter(Exists(citing))
