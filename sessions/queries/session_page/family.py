"""A session together with its parent or subagents."""

from collections import defaultdict
from functools import cached_property

from sessions.models import AgentSession, ToolCall


class Family:
    """A top-level session and its subagents, seen from one of them."""

    def __init__(self, session: AgentSession) -> None:
        self.session = session
        self.root = session.root

    @cached_property
    def subagents(self) -> list[AgentSession]:
        return list(self.root.subagents.order_by("started_at", "agent"))

    @property
    def below(self) -> list[AgentSession]:
        """The subagents whose work counts as this agent's."""
        return [] if self.session.parent_id else self.subagents

    @cached_property
    def unclaimed(self) -> list[AgentSession]:
        """The subagents that no known call started."""
        calls = ToolCall.objects.filter(session__in=self._members, call_id__in=self._by_call)
        claimed = {agent for call in calls.only("session", "call_id") for agent in self.started_by(call)}
        return [agent for agent in self.subagents if agent not in claimed]

    def member(self, pk: int) -> AgentSession:
        return self.session if pk == self.session.pk else self._members[pk]

    def started_by(self, call: ToolCall) -> list[AgentSession]:
        return [agent for agent in self._by_call.get(call.call_id, ()) if agent.pk != call.session_id]

    @cached_property
    def _members(self) -> dict[int, AgentSession]:
        return {agent.pk: agent for agent in (self.root, *self.subagents)}

    @cached_property
    def _by_call(self) -> dict[str, list[AgentSession]]:
        agents = defaultdict(list)
        for agent in self.subagents:
            if call_id := agent.summary.label("parent_call_id"):
                agents[call_id].append(agent)
        return dict(agents)
