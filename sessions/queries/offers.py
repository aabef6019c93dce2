"""What one reader can do about a session from the board, and what has become of earlier answers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import quote

from sessions.answering.authority import Answerer, Authority, admits
from sessions.models import AgentSession, Answer, Prompt, User
from sessions.models.answers import Action, Result
from sessions.queries.presence import Presence, actions_of, has_presence, presence_of
from sessions.queries.proposals import latest_proposal

_OPTIONS_IN_A_ROW = 4
_OPTION_CHARS = 40
_ROW_CHARS = 700


@dataclass(frozen=True)
class Offer:
    """One wait, as one reader can answer it."""

    root: AgentSession
    latest_prompt: Prompt | None
    authority: Authority | None
    answer: Answer | None

    @cached_property
    def prompt(self) -> Prompt | None:
        """Only while its listener is there, and takes this reader's answers."""
        return self.latest_prompt if self._is_admitted and self._is_live else None

    @cached_property
    def actions(self) -> list[Action]:
        return actions_of(self.prompt) if self.prompt else []

    @cached_property
    def url(self) -> str:
        assert self.prompt
        request_id, digest = (quote(each, safe="") for each in (self.prompt.request_id, self.prompt.digest))
        # Not `reverse`, which would take longer than the rest of a row's buttons.
        return f"{self.root.get_absolute_url()}/answer?request={request_id}&digest={digest}"

    @cached_property
    def quick_options(self) -> list[str]:
        """The options of a lone question, if a press on one is a whole answer and they fit in a row."""
        questions: list[dict[str, Any]] = self.prompt.questions if self.prompt else []
        if len(questions) != 1 or (asked := questions[0])["multiple"]:
            return []
        options: list[str] = asked["options"]
        fit = len(options) <= _OPTIONS_IN_A_ROW and all(0 < len(option) <= _OPTION_CHARS for option in options)
        return options if fit and sum(map(len, [asked["question"], *asked["descriptions"]])) <= _ROW_CHARS else []

    @property
    def plan(self) -> str:
        return self.prompt.plan if self.prompt and self.prompt.kind == "plan" else ""

    @property
    def needs_terminal(self) -> bool:
        """Whether saying yes, at least, takes the terminal."""
        if self.answer and not self.answer.has_failed and not self.prompt:
            return False
        return not {Action.ALLOW, Action.ANSWER, Action.APPROVE}.intersection(self.actions)

    @property
    def is_anothers(self) -> bool:
        return self._is_live and not self._is_admitted

    @property
    def would_wait_if_away(self) -> bool:
        hides = bool(self.latest_prompt and self.latest_prompt.hides_prompt)
        return hides and self.authority == "own" and not self._is_live and not self.answer

    @cached_property
    def _is_live(self) -> bool:
        return bool(self.latest_prompt and self.latest_prompt.is_held)

    @property
    def _is_admitted(self) -> bool:
        return bool(self.latest_prompt and admits(self.latest_prompt.who, self.authority))


@dataclass(frozen=True)
class Controls:
    """A session's presence, for readers with the same authority."""

    presence: Presence
    authority: Authority | None

    @cached_property
    def instructions(self) -> set[str]:
        return self.presence.instructions_from(self.authority)

    @property
    def turn(self) -> str:
        return turn_of(self.presence.root)

    @property
    def has_instructions(self) -> bool:
        return bool(self.instructions or self.latest_answer)

    @cached_property
    def latest_answer(self) -> Answer | None:
        """While a wait is open, a prompt's answer is shown beside its own wait, or it would seem to be this one's.

        One that may have had no effect is shown all the same, since its row has gone as if it had.
        """
        latest = self.presence.answers[-1] if self.presence.answers else None
        if latest and latest.wait_key and (waits := self.presence.root.waits):
            has_a_row = any(wait.key == latest.wait_key for wait in waits)
            return latest if latest.result == Result.UNCERTAIN and not has_a_row else None
        return latest

    def offer(self, wait_key: str) -> Offer:
        prompt = next((each for each in reversed(self.presence.prompts) if each.wait_key == wait_key), None)
        answer = next((each for each in reversed(self.presence.answers) if each.wait_key == wait_key), None)
        return Offer(self.presence.root, prompt, self.authority, answer)


def turn_of(root: AgentSession) -> str:
    """Names a session's present turn, so that a Stop on a stale page cannot end the next."""
    return began.isoformat() if (began := root.summary.turn_changed_at) else "first"


def controls_for(user: User, root: AgentSession) -> Controls:
    if not AgentSession.objects.filter(has_presence(), pk=root.pk).exists():
        return Controls(Presence(root), None)
    return Controls(presence_of(root), Answerer.of(user).authority_in(root))


def plan_prompt_for(user: User, agent: AgentSession, action: Action) -> Prompt | None:
    """The prompt that this person's verdict on the agent's latest plan would answer, if there is one."""
    keys = [wait.key for wait in agent.waits if wait.agent == agent.agent and wait.kind in ("plan", None)]
    offers = map(controls_for(user, agent.root).offer, keys) if keys else ()
    prompt = next((offer.prompt for offer in offers if action in offer.actions), None)
    if prompt and action == Action.APPROVE:
        # The form shows the plan in the log, so that must be the very plan that the prompt asks about.
        proposal = latest_proposal(agent)
        return prompt if proposal and proposal.text == prompt.plan else None
    return prompt
