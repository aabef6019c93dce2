"""The finding filter: which findings it means, and which calls they cite."""

from typing import Any

from django.db.models import BooleanField, Exists, Func, OuterRef, Q, QuerySet, Subquery

from sessions.models import Finding, ToolCall
from sessions.models.findings import FindingQuerySet

ANY_FINDING = "any"

_FEW_FINDINGS = 100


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
    """The calls that are evidence for a finding of their own agent, or of its parent. `cited_by` is its title."""
    findings = findings_of_kind(kind)
    # A rare kind is quickest to find by its sessions, and a common one by trying each call in turn.
    if len(roots := list(findings.values_list("root", flat=True)[:_FEW_FINDINGS])) < _FEW_FINDINGS:
        calls = calls.filter(root__in=set(roots))
    is_own = Q(session=OuterRef("session")) | Q(session=OuterRef("root"))
    cites_it = is_own & Q(_ListHolds("evidence", OuterRef("call_id")))
    # Steps that were left open have no evidence but the list as it last stood.
    is_last_list = Q(session=OuterRef("plan_of"), session__plan_folded_until=OuterRef("started_at"))
    citing = findings.filter(cites_it | Q(is_last_list, kind=Finding.Kind.LEFT_OPEN), root=OuterRef("root"))
    return calls.annotate(cited_by=Subquery(citing.order_by("at").values("title")[:1])).filter(Exists(citing))
