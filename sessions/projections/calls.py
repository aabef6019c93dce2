"""Project call events onto one row per call."""

from collections import defaultdict

from sessions.db.bulk import save_rows
from sessions.models import ToolCall
from sessions.projections.batch import Batch, MergedCall
from sessions.projections.check_tables import tables_of
from sessions.queries.calls import calls_by_id, logged_events
from todoboard.audit.calls.reducing import PLANNING, facts_of
from todoboard.audit.checks.tables import Tables
from todoboard.audit.outcome.fold import bears_on_outcome
from todoboard.audit.recurring import failure_name
from todoboard.audit.single_call import tool_family
from todoboard.events.calls import Call, merge_call
from todoboard.events.headline import headline
from todoboard.events.refusals import is_refused
from todoboard.events.types import CallEvent
from todoboard.plans.fold import concerns_plan

_PROCESS_CHARS = 256
_PLANNING_JSON = PLANNING.model_dump_json(exclude_defaults=True)


def merge(batch: Batch) -> None:
    news: dict[tuple[int, str], list[CallEvent]] = defaultdict(list)
    rows: dict[tuple[int, str], ToolCall] = {}
    call_ids = defaultdict(set)
    for logged in batch.events:
        agent, event = batch.agent_of(logged), logged.event
        if isinstance(event, CallEvent) and agent.summary.counts(event):
            key = (agent.pk, event.call_id)
            if key not in rows:
                rows[key] = ToolCall(
                    session=agent,
                    root_id=agent.root_id,
                    project_id=agent.project_id,
                    call_id=event.call_id,
                    seq=logged.record.seq,
                )
            news[key].append(event)
            call_ids[agent.pk].add(event.call_id)

    known = calls_by_id(call_ids)
    for row in known:
        key = (row.session_id, row.call_id)
        row.session = rows[key].session
        rows[key] = row
    everything = news | logged_events(known)
    tables = tables_of({row.project_id for row in rows.values()})
    for key, row in rows.items():
        batch.calls[key] = _describe(row, merge_call(everything[key]), tables[row.project_id])


def save(batch: Batch) -> None:
    rows = [merged.row for merged in batch.calls.values()]
    for row in rows:  # Only now, since folding a todo call may change its outcome.
        row.shown_outcome = _shown_outcome(row)
    save_rows(ToolCall, rows)


def outcome_of(call: Call) -> ToolCall.Outcome:
    if not call.finished:
        return ToolCall.Outcome.RUNNING
    if is_refused(call):
        return ToolCall.Outcome.REFUSED
    return ToolCall.Outcome.FAILED if call.failed else ToolCall.Outcome.OK


def _describe(row: ToolCall, call: Call, tables: Tables) -> MergedCall:
    earlier_start = row.started_at if row.pk else call.started_at
    earlier_request, earlier_end = (row.tool, row.headline, row.started_at), row.finished_at
    earlier_facts, bore_on_outcome = row.facts_json, row.bears_on_outcome
    row.session.call_count += bool(call.tool) - bool(row.tool)  # A result counts once its call is known.
    row.tool = call.tool
    row.headline = headline(call.input)
    row.started_at = call.started_at
    row.finished_at = call.finished_at
    row.exit_code = call.exit_code
    row.outcome = outcome_of(call)
    row.facts = facts_of(call, tables, row.session.working_folder)
    row.facts_json = _PLANNING_JSON if row.facts is PLANNING else row.facts.model_dump_json(exclude_defaults=True)
    row.bears_on_outcome = bears_on_outcome(row.facts)
    row.family = tool_family(call, row.facts)
    row.process, row.polls = ((name or "")[:_PROCESS_CHARS] for name in (row.facts.process, row.facts.polls))
    row.has_actions = bool(row.facts.actions)
    row.failure = failure_name(call, row.facts, row.run, tables) if row.facts.failure else ""
    is_same_request = earlier_request == (row.tool, row.headline, row.started_at)
    is_news = not is_same_request or earlier_facts != row.facts_json
    # Once a todo call, always one: a fold that used it must see it again.
    if row.plan_of_id is None and (row.facts is PLANNING or concerns_plan(call)):
        row.plan_of_id = row.root_id if call.parent_list else row.session_id
    changes_outcome = is_news and (bore_on_outcome or row.bears_on_outcome)
    return MergedCall(row, call, earlier_start, earlier_end, is_same_request, changes_outcome)


def _shown_outcome(row: ToolCall) -> str:
    run = row.run
    reports_a_failed_command = row.polls and row.facts.exit_code  # The poll itself may have worked.
    return ToolCall.Outcome.FAILED if reports_a_failed_command or (run and run.result == "failed") else row.outcome
