"""The finding filter: which findings it means, and which calls they cite."""

from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import BooleanField, Func, OuterRef, Q
from django.db.models.sql.compiler import SQLCompiler

from sessions.models import Finding
from sessions.models.findings import FindingQuerySet
from todoboard.audit.rules import left_open

ANY_FINDING = "any"


class _Cites(Func):
    """Whether a finding's evidence holds an agent's call. Django has no JSON containment lookup for SQLite."""

    arity = 3
    output_field = BooleanField()

    def as_postgresql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> tuple[str, list[Any]]:
        return self._fill(compiler, "{} @> jsonb_build_array(jsonb_build_object('agent', {}, 'call_id', {}))")

    def as_sqlite(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper, **extra: Any) -> tuple[str, list[Any]]:
        is_the_call = "json_extract(value, '$.agent') = {} AND json_extract(value, '$.call_id') = {}"
        return self._fill(compiler, "EXISTS (SELECT 1 FROM json_each({}) WHERE " + is_the_call + ")")

    def _fill(self, compiler: SQLCompiler, template: str) -> tuple[str, list[Any]]:
        parts = [compiler.compile(expression) for expression in self.get_source_expressions()]
        return template.format(*(sql for sql, _ in parts)), [value for _, values in parts for value in values]


def findings_of_kind(kind: str) -> FindingQuerySet:
    """A quiet kind is found only by its name."""
    return Finding.objects.raised() if kind == ANY_FINDING else Finding.objects.undismissed().filter(kind=kind)


def findings_citing_the_call(kind: str) -> FindingQuerySet:
    """A subquery for a `ToolCall`: the findings that it is evidence for."""
    cites_it = Q(_Cites("evidence", OuterRef("session__agent"), OuterRef("call_id")))
    # Steps that were left open have no evidence but the list as it last stood.
    is_last_list = Q(session=OuterRef("plan_of"), session__plan_folded_until=OuterRef("started_at"))
    return findings_of_kind(kind).filter(cites_it | Q(is_last_list, kind=left_open.RULE.kind), root=OuterRef("root"))
