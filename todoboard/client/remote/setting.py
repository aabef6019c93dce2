"""The setting for who may answer each agent from the board. By default, nobody may."""

from __future__ import annotations

from todoboard.client import settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

REMOTE = "remote"
ME, TEAM, OFF = "me", "team", "off"

_WHO = {ME: "the session's own person", TEAM: "the session's own person and the project's reviewers"}


def who_may_answer(agent: str, saved: Mapping[str, Any] | None = None) -> str | None:
    """`ME` or `TEAM`, or None while it is off. A value that this version does not know counts as off."""
    chosen = (settings.load() if saved is None else saved).get(REMOTE)
    who = chosen.get(agent) if isinstance(chosen, dict) else None
    return who if who in (ME, TEAM) else None


def choose(saved: dict[str, Any], agent: str, who: str | None) -> None:
    """Put an agent's choice in `saved`. None leaves it as it was."""
    if who is None:
        return
    others = {name: chosen for name, chosen in saved.pop(REMOTE, {}).items() if name != agent}
    if chosen := others if who == OFF else others | {agent: who}:
        saved[REMOTE] = chosen


def describe(agent: str, saved: Mapping[str, Any] | None = None) -> str:
    """One sentence on who may answer an agent."""
    who = who_may_answer(agent, saved)
    return f"Answering from the board is on, for {_WHO[who]}." if who else "Answering from the board is off."
