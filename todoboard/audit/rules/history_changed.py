"""A feed reported a finished call again, with different content."""

from todoboard.audit.findings import Finding, code
from todoboard.audit.scopes import Rule
from todoboard.audit.timeline import CallRef


def finding_for(call: CallRef, headline: str, feed: str, changed_parts: str) -> Finding:
    what = code(headline) if headline else "a finished call"
    message = f"The {feed} feed later gave a different {changed_parts} for {what}."
    return Finding.of(RULE.kind, "History changed", message, key=call.call_id).model_copy(update={"evidence": (call,)})


RULE = Rule(kind="history_changed", label="History changed")
