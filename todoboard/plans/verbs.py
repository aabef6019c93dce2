"""Reads what a step does to its subject, which keywords leave out: "Write tests" and "Run tests" have the same ones."""

from functools import lru_cache

from todoboard.plans.wording import without_label
from todoboard.regex import regex

_ACTIONS = {
    "<write>": regex(r"\b(?:add|creat|implement|writ|updat|extend)"),
    "<run>": regex(r"\b(?:(?:re-?)?run|execut|appl[yi]|verif|validat|check|confirm|ensur|pass|green)"),
}
_BACKS_OFF = regex(
    r"\W*+(?:(?:do not|don.t|never|no|not|skip|defer|postpone|ignore|disable"
    r"|remove|delete|drop|revert|undo|stub|mock)\b|investigat|consider|look into|research)"
)


@lru_cache(maxsize=4096)
def actions(text: str) -> frozenset[str]:
    """Return tokens, unlike any keyword, for whether a step writes or runs. One that says neither may do both."""
    plain = without_label(text)
    return frozenset([name for name, verbs in _ACTIONS.items() if verbs.search(plain)] or _ACTIONS)


def changes_course(old: str, new: str) -> bool:
    """Whether a rewording does something else with the same subject, as "Skip the test" does after "Fix the test"."""
    backs_off = _BACKS_OFF.match(without_label(new)) and not _BACKS_OFF.match(without_label(old))
    return bool(backs_off) or actions(old).isdisjoint(actions(new))
