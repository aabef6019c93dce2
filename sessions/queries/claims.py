"""The claims in an agent's replies, each with a link to its run."""

from collections.abc import Collection
from dataclasses import dataclass

from sessions.models import AgentSession, Message
from todoboard.audit.replies.claims import Claim


@dataclass(frozen=True)
class LinkedClaim:
    claim: Claim
    url: str
    """Of its run, or "" if it has none."""


def claims_in(session: AgentSession, messages: Collection[Message]) -> dict[int, list[LinkedClaim]]:
    """By the message's `seq`."""
    replies = [message for message in messages if message.kind == Message.Kind.ASSISTANT]
    if session.parent_id or not replies:
        return {}
    times = [message.at for message in replies]
    rows = session.judged_replies.filter(at__range=(min(times), max(times)), seq__in=[each.seq for each in replies])
    claims = {row.seq: row.reply.claims for row in rows}
    callers = {call.agent for each in claims.values() for claim in each for call in claim.evidence[:1]} - {""}
    agents = {"": session} | {agent.agent: agent for agent in session.subagents.filter(agent__in=callers)}

    def linked(claim: Claim) -> LinkedClaim:
        urls = (agents[call.agent].url_at(call=call.call_id) for call in claim.evidence[:1])
        return LinkedClaim(claim, next(urls, ""))

    return {seq: list(map(linked, each)) for seq, each in claims.items()}
