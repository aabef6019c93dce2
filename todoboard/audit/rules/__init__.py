"""The audit's rules, one module per kind of finding. The server and `todoboard check` both run `RULES`."""

from typing import TypeVar

from todoboard.audit.rules import (
    dropped_step,
    failed_check,
    false_claim,
    history_changed,
    left_open,
    no_work,
    stuck,
    unbacked_claim,
    unverified_check,
    weakened_check,
)
from todoboard.audit.scopes import Rule

R = TypeVar("R", bound=Rule)

# Where several rules judge one step, the first gives it its verdict and its badge.
RULES: tuple[Rule, ...] = (
    dropped_step.RULE,
    failed_check.RULE,
    unverified_check.RULE,
    no_work.RULE,
    false_claim.RULE,
    unbacked_claim.RULE,
    weakened_check.RULE,
    left_open.RULE,
    stuck.RULE,
    history_changed.RULE,
)
FINDING_KINDS = tuple(rule.kind for rule in RULES)
QUIET_KINDS = tuple(rule.kind for rule in RULES if rule.is_quiet)


def rules_of(scope: type[R]) -> list[R]:
    return [rule for rule in RULES if isinstance(rule, scope)]


def kinds_of(scope: type[Rule]) -> list[str]:
    return [rule.kind for rule in rules_of(scope)]
