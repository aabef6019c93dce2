"""Finds the command that a poll reports on. A poll's own arguments give only the id of a process."""

from collections.abc import Iterable

from django.db.models import OuterRef, Subquery

from sessions.models import ToolCall
from sessions.models.calls import PolledCommand


def name_polled_commands(rows: Iterable[ToolCall]) -> None:
    """Set `polled` on the polls among some calls, in at most two queries."""
    if not (polls := {row.pk: row for row in rows if row.polls}):
        return
    calls = ToolCall.objects.filter(session=OuterRef("session")).order_by("-started_at")
    starters = calls.exclude(process="").filter(process=OuterRef("polls"), started_at__lte=OuterRef("started_at"))
    same_process = calls.exclude(polls="").filter(polls=OuterRef("polls")).reverse()
    commands_run = calls.filter(family=ToolCall.Family.SHELL, polls="").order_by("-started_at", "-seq")
    before_them = commands_run.filter(started_at__lte=OuterRef("first_polled_at"))
    found = list(
        ToolCall.objects.filter(pk__in=polls)
        .annotate(first_polled_at=Subquery(same_process.values("started_at")[:1]))
        .values_list(
            "pk", "first_polled_at", Subquery(starters.values("pk")[:1]), Subquery(before_them.values("pk")[:1])
        )
    )
    commands = ToolCall.objects.in_bulk({named or previous for _, _, named, previous in found} - {None})
    for pk, first_polled_at, named, previous in found:
        poll, command = polls[pk], commands.get(named or previous)
        if command is None:
            continue
        # Codex's scripts need not print the id of what they leave running. It is then most likely the command
        # before the first poll, unless that had already ended.
        had_ended = command.exit_code is not None and (command.finished_at or first_polled_at) < first_polled_at
        if named or (poll.tool == "write_stdin" and not command.process and not had_ended):
            command.session = poll.session
            poll.polled = PolledCommand(command, is_certain=bool(named))
