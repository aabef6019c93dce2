"""Keep subagents' tokens summed on their parent, so that a card's cost does not take reading every subagent."""

from sessions.projections.batch import Batch
from todoboard.events.summary import Summary
from todoboard.events.tokens import add_shares, shares_of


def add_tokens(batch: Batch) -> None:
    """Needs the batch's tokens added to the summaries, and those not to be saved yet."""
    for agent in batch.sessions.values():
        if agent.parent_id and agent.summary.tokens:
            summaries = (Summary.model_validate(agent.summary_data), agent.summary)
            before, after = (shares_of(each.tokens, each.label("model")) for each in summaries)
            if before != after:
                totals = batch.sessions[agent.parent_id, ""].summary.subagents_tokens
                add_shares(totals, before, sign=-1)
                add_shares(totals, after)
