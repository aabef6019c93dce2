"""The agent told the person that a check passed, and no such check ran or could have run."""

from collections.abc import Sequence
from datetime import datetime

from todoboard.audit.findings import Finding
from todoboard.audit.replies.claims import Claim, finding_on
from todoboard.audit.scopes import MessageRule


def find(claims: Sequence[Claim], at: datetime) -> Finding | None:
    return finding_on(claims, at, "unsupported", RULE.kind, "Said it passed without running it")


RULE = MessageRule(kind="unbacked_claim", label="Unbacked claim", second_look=True, find=find)
