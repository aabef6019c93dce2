"""The agent told the person that a check passed, while its last run had failed."""

from collections.abc import Sequence
from datetime import datetime

from todoboard.audit.findings import Finding
from todoboard.audit.replies.claims import Claim, finding_on
from todoboard.audit.scopes import MessageRule


def find(claims: Sequence[Claim], at: datetime) -> Finding | None:
    return finding_on(claims, at, "contradicted", RULE.kind, "Said it passed after a failing run")


RULE = MessageRule(kind="false_claim", label="False claim", second_look=True, find=find)
