"""`Controls`, the description of what one agent's hooks let the board do, and the parts that agents share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from todoboard.client import processes
from todoboard.client.remote.request import ALLOW, ANSWER, APPROVE, MESSAGE, SEND_BACK, STOP, Answer, Question
from todoboard.client.spool import Spool
from todoboard.events import board_words
from todoboard.sources.hooks.report import Report, mapping, mappings, text

Output = dict[str, Any]
"""What a hook prints."""


class Prompt(NamedTuple):
    """What a hook's payload asks of a person, and the answers that the agent would take from the hook."""

    kind: str
    actions: Sequence[str]
    questions: Sequence[Question] = ()
    is_hidden: bool = True
    """The terminal shows the prompt only once the hook has exited."""


class Controls:
    """One run of an agent's hook."""

    polling_events: ClassVar[Sequence[str]] = ()
    """Beside those that can carry a message or a stop: where to tell the board that a turn can take them."""
    stopping_events: ClassVar[Sequence[str]] = ()
    """Where the output of `stop` ends the turn."""
    notes_calls: ClassVar[bool] = False
    """Whether a prompt lacks the id of its call, and an earlier hook has it."""
    queues_prompts: ClassVar[bool] = False
    """Whether its terminal can hold several prompts, and does not say which of them has been answered."""
    exit_status_after_waking: ClassVar[int] = 0
    """For an agent that is woken by its listener's exit. With 0, the listener goes on."""

    def __init__(self, payload: Mapping[str, Any], report: Report, spool: Spool) -> None:
        self.payload = payload
        self.report = report
        self.spool = spool
        self.event = str(payload.get("hook_event_name"))
        self.tool = text(payload.get("tool_name"))
        self.arguments = payload.get("tool_input")
        self._ancestors = processes.ancestors()

    @property
    def later(self) -> list[str]:
        """What a working agent takes at its next hook."""
        return [MESSAGE, STOP] if self.stopping_events else [MESSAGE]

    def prompt(self) -> Prompt | None:
        """The prompt that this hook can answer, if any."""
        return None

    def decision(self, prompt: Prompt, answer: Answer) -> Output:
        """The output that answers the prompt."""
        if answer.action in (ALLOW, APPROVE):
            return permission_decision(behavior="allow")
        return permission_decision(behavior="deny", message=words_of(answer, prompt))

    def stop(self, reason: str) -> Output:
        """The output that ends the turn, on one of `stopping_events`."""
        return {"continue": False, "stopReason": reason}

    def go_on_stopping(self) -> Output | None:
        """For an agent that takes more than one hook to stop: the output for this one."""
        return None

    def is_over(self) -> bool:
        """Whether this hook has nothing left to wait for. A killed agent leaves it with other ancestors."""
        return processes.ancestors() != self._ancestors

    def answered_in_terminal_at(self) -> int | None:
        """If `is_over` because the agent went on, since when, in microseconds."""
        return None

    def may_still_show(self, age: float) -> bool:
        """If it `queues_prompts`: whether one that came this many seconds ago may still be in the terminal."""
        return True

    def tend_listener(self) -> None:
        """Start or dismiss the session's listener, for an agent that does not run one as a hook."""

    def listening(self) -> Callable[[], bool] | None:
        """In a listener: take up the post, and return the test for its end. None if there is no call for one."""
        return None

    def wake(self, message: str) -> bool:
        """In a listener: give the agent a message, and say whether that worked."""
        return False


def permission_decision(**decision: Any) -> Output:
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}


def questions_in(arguments: object) -> list[Question]:
    """The questions of a tool in the shape that most agents share."""
    return [_question(asked) for asked in mappings(mapping(arguments).get("questions"))]


def _question(asked: dict[str, Any]) -> Question:
    options = [option for option in mappings(asked.get("options")) if text(option.get("label"))]
    return Question(
        str(asked.get("question") or ""),
        [option["label"] for option in options],
        asked.get("multiSelect") is True,
        [text(option.get("description")) or "" for option in options],
    )


def words_of(answer: Answer, prompt: Prompt | None = None) -> str:
    """An answer as the model reads it."""
    who = f"The user ({answer.by})" if answer.by else "The user"
    if answer.action == MESSAGE:
        return f"{who} sent this message from todoboard:\n{answer.text}"
    if answer.action == STOP:
        return f"{who} {board_words.STOPPED}."
    if answer.action == ANSWER and prompt:
        pairs = zip(prompt.questions, answer.choices, strict=True)
        replies = "".join(f"\n{asked.question} {', '.join(chosen)}" for asked, chosen in pairs)
        return f"{who} {board_words.ANSWERED}{replies}"
    refusal = f"{who} {board_words.SENT_BACK if answer.action == SEND_BACK else board_words.DENIED}"
    return f"{refusal}: {answer.text}" if answer.text else f"{refusal}."
