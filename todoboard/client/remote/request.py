"""A prompt that the board may answer, and the checks that an answer must pass on this machine."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from todoboard.events.cleaning import TooDeepError, clean, is_cut
from todoboard.events.concealment import hides_only_words
from todoboard.sources.hooks.waits import describe_questions

ALLOW, DENY, ANSWER, APPROVE, SEND_BACK = "allow", "deny", "answer", "approve", "send_back"
MESSAGE, STOP = "message", "stop"

_REFUSALS = (DENY, SEND_BACK)


class Question(NamedTuple):
    question: str
    options: Sequence[str] = ()
    multiple: bool = False
    descriptions: Sequence[str] = ()
    """What each option means, in the same order."""

    def in_words(self) -> str:
        """As its wait shows it."""
        return describe_questions([{"question": self.question, "options": list(self.options)}])


class Answer(NamedTuple):
    """What a person did on the board. `choices` has a list for each question: its options, or free text."""

    id: str
    action: str
    text: str = ""
    choices: Sequence[Sequence[str]] = ()
    by: str = ""


class Request:
    """One prompt. Its id is new each time, so an answer never serves a later prompt, even an identical one.

    Without `content`, or if the input is too large or too redacted to judge, it can only be refused.
    """

    def __init__(
        self,
        kind: str,
        tool: str | None,
        arguments: Any,
        actions: Iterable[str],
        *,
        questions: Iterable[Question] = (),
        call_id: str | None = None,
        wait_id: str | None = None,
        hides_prompt: bool = False,
        content: bool = True,
    ) -> None:
        self.id = os.urandom(16).hex()
        self.questions = list(questions)
        self.hides_prompt = hides_prompt
        canonical = json.dumps([self.id, tool, arguments], sort_keys=True, separators=(",", ":"))
        self.digest = hashlib.sha256(canonical.encode()).hexdigest()
        shown = _shown(arguments, self.questions) if content else None
        self.is_whole = (
            shown is not None
            and not any(map(is_cut, _texts_in(shown)))
            and (kind != "permission" or hides_only_words(arguments, shown["input"]))
        )
        self.actions = [action for action in actions if self.is_whole or action in _REFUSALS]
        self.body = {
            "id": self.id,
            "kind": kind,
            "tool": clean(tool),
            "digest": self.digest,
            "whole": self.is_whole,
            "call_id": call_id,
            "wait_id": wait_id,
            "actions": self.actions,
            "hides_prompt": hides_prompt,
            **(shown or {"input": None, "questions": []}),
        }

    def checked(self, answer: Answer, request_id: object, digest: object) -> Answer | None:
        """The answer if it is for this very prompt and is one that the prompt offered, or else None."""
        if (request_id, digest) != (self.id, self.digest) or answer.action not in self.actions:
            return None
        if answer.action != ANSWER:
            return answer
        # Free text stands for each question that has no choice.
        choices = [list(chosen) or [answer.text] for chosen in answer.choices or [()] * len(self.questions)]
        if len(choices) != len(self.questions) or not all(map(all, choices)):
            return None
        return answer._replace(choices=list(map(_as_offered, self.questions, choices)))


def _shown(arguments: Any, questions: list[Question]) -> dict[str, Any] | None:
    try:
        return {"input": clean(arguments), "questions": [clean(question._asdict()) for question in questions]}
    except TooDeepError:
        return None


def _as_offered(question: Question, chosen: list[str]) -> list[str]:
    """The board knows an option only as it was after redaction."""
    offered = dict(zip(clean(list(question.options)), question.options, strict=True))
    return [offered.get(label, label) for label in chosen]


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _texts_in(item)
