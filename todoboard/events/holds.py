"""The words that the server and the client share about held edits."""

from typing import Literal

Approval = Literal["approved", "no_plan", "unreviewed", "outdated", "changes_requested"]
"""How a session's plan stands. Only the first lets its agent edit."""

AWAITS_REVIEW: frozenset[Approval] = frozenset({"no_plan", "unreviewed", "outdated"})
"""After a request for changes, it is the agent's turn."""

REASON = "Its edits are held until the plan is approved"
