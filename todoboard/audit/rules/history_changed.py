"""A feed reported a finished call again, with different content."""

from collections.abc import Sequence

from todoboard.audit.findings import Finding, code, counted
from todoboard.audit.scopes import Rule
from todoboard.audit.timeline import CallRef

_CALLS_LISTED = 500


def finding_for(calls: Sequence[CallRef], headline: str, feed: str, changed_parts: str) -> Finding:
    """An agent's one finding, for all its calls that changed. The other arguments describe the latest change."""
    what = code(headline) if headline else "a finished call"
    message = f"The {feed} feed later gave a different {changed_parts} for {what}"
    if others := len(calls) - 1:
        message += f", and {'at least ' * (others >= _CALLS_LISTED)}{counted(others, 'other call')} changed too"
    finding = Finding.of(RULE.kind, "History changed", f"{message}.", key=calls[0].call_id)
    return finding.model_copy(update={"evidence": tuple(calls[:_CALLS_LISTED])})


RULE = Rule(kind="history_changed", label="History changed")
