"""Project each agent's labels, state and times onto its session's row."""

import uuid
from collections import defaultdict
from collections.abc import Collection

from sessions.db.bulk import candidates, insert_rows, save_rows
from sessions.models import AgentSession
from sessions.projections.batch import Batch
from sessions.queries.agents import subagents_named
from todoboard.events.summary import Summary

# Setting a column rewrites its indexes, even if its value is the same.
_FIXED_FIELDS = {"id", "uid", "project", "parent", "name", "agent"}
_CHANGING_FIELDS = [field.name for field in AgentSession._meta.fields if field.name not in _FIXED_FIELDS]


def add_events(batch: Batch) -> None:
    """Add the events to their agents' summaries. Where a new feed replaces another's events, ask for a rebuild."""
    _load_agents(batch)
    unanswered = {agent: agent.summary.awaited_channels - agent.summary.channels for agent in batch.sessions.values()}
    for logged in batch.events:
        agent = batch.agent_of(logged)
        agent.summary.add(logged.event)
        if agent.parent:
            agent.parent.summary.widen(logged.record.at)
    batch.needs_rebuild |= {agent.root for agent, awaited in unanswered.items() if awaited & agent.summary.channels}


def save(batch: Batch) -> None:
    for session in batch.sessions.values():
        copy_to_columns(session)
    save_rows(AgentSession, batch.sessions.values(), fields=_CHANGING_FIELDS)


def forget(agents: Collection[AgentSession]) -> None:
    """Reset the projected columns. The feeds that each agent has are kept, so a replay knows them from its start."""
    for agent in agents:
        agent.summary_data = Summary(channels=agent.summary.channels).model_dump(mode="json", exclude_defaults=True)
        agent.call_count, agent.plan_data, agent.plan_folded_until = 0, {}, None
        agent.outcome_state, agent.outcome_data, agent.outcome_tail, agent.clock_data = "cannot_tell", {}, {}, {}
    save_rows(AgentSession, agents)


def _load_agents(batch: Batch) -> None:
    names = defaultdict(set)
    for logged in batch.events:
        batch.sessions[logged.record.session_id, ""] = logged.record.session
        if logged.record.agent:
            names[logged.record.session_id].add(logged.record.agent)
    stored = {(row.parent_id, row.agent): row for row in candidates(subagents_named, names)}
    new = []
    for parent_id, agents in names.items():
        parent = batch.sessions[parent_id, ""]
        for name in sorted(agents):
            if (child := stored.get((parent_id, name))) is None:
                child = AgentSession(
                    uid=uuid.uuid5(parent.uid, name), project_id=parent.project_id, name=parent.name, agent=name
                )
                new.append(child)
            child.parent, child.owner = parent, parent.owner
            batch.sessions[parent_id, name] = child
    insert_rows(AgentSession, new)


def copy_to_columns(session: AgentSession) -> None:
    summary = session.summary
    session.summary_data = summary.model_dump(mode="json", exclude_defaults=True)
    session.title = summary.title
    session.source = summary.label("source")
    session.repository = summary.repository
    session.branch = summary.label("branch")
    session.model = summary.label("model")
    session.person = session.owner.username if session.owner else summary.label("user")
    session.state = summary.state
    session.started_at = summary.started_at or session.started_at
    session.updated_at = summary.updated_at or session.updated_at
