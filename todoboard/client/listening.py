"""The settings for which agents receive reviewers' feedback and the second look. By default, none does."""

from todoboard.client import settings

FEEDBACK = "feedback"
SECOND_LOOK = "second_look"


def choose(agent: str, *, feedback: bool | None = None, second_look: bool | None = None) -> None:
    """Switch either on or off for an agent. None leaves a choice as it was."""
    saved = settings.load()
    changed = dict(saved)
    for name, is_on in ((FEEDBACK, feedback), (SECOND_LOOK, second_look)):
        if is_on is not None and is_on != (agent in saved.get(name, ())):
            changed[name] = sorted({*saved.get(name, ())} ^ {agent})
    if changed != saved:
        settings.save(changed)


def describe(agent: str) -> str:
    """One sentence on which of the two are on for an agent."""
    saved = settings.load()
    feedback, second_look = ("on" if agent in saved.get(name, ()) else "off" for name in (FEEDBACK, SECOND_LOOK))
    return f"Reviewers' feedback is {feedback}, and the second look is {second_look}."
