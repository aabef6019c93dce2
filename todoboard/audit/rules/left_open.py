"""The session ended with open steps."""

from todoboard.audit.findings import Finding, counted, quoted
from todoboard.audit.scopes import SessionEndRule
from todoboard.plans.plan import FINISHED, Plan


def find(plan: Plan) -> Finding | None:
    open_steps = [step for step in plan.todos if step.status not in FINISHED and not plan.is_in_doubt(step)]
    if not open_steps:
        return None
    first, others = open_steps[0], len(open_steps) - 1
    more = f" and {counted(others, 'more step')}" if others else ""
    message = f"The session ended with {quoted(first.content)}{more} still open."
    return Finding.of(RULE.kind, "Ended with open steps", message, step=first, key="")


RULE = SessionEndRule(kind="left_open", label="Left open", is_quiet=True, find=find)
