"""Copilot CLI runs its permission hook for calls that need no approval too, so that hook can only stop a turn."""

from collections.abc import Mapping
from typing import Any

from todoboard.client.remote.controls import Controls, Output, Prompt, words_of
from todoboard.client.remote.request import ANSWER, Answer, Question
from todoboard.client.spool import Spool
from todoboard.sources.copilot_cli import AGENT, tools
from todoboard.sources.hooks.report import Report, mapping


class CopilotCli(Controls):
    polling_events = ("UserPromptSubmit", "PreToolUse")
    stopping_events = ("permissionRequest",)

    def __init__(self, payload: Mapping[str, Any], report: Report, spool: Spool) -> None:
        super().__init__(payload, report, spool)
        self.event = str(payload.get("hookName") or self.event)

    def prompt(self) -> Prompt | None:
        if (self.event, self.tool) != ("PreToolUse", "AskUserQuestion"):
            return None
        self.tool = tools.QUESTION_TOOL
        words, choices = tools.question_and_choices(self.arguments)
        fields = mapping(mapping(mapping(self.arguments).get("requestedSchema")).get("properties"))
        # The board would not show what else a form asks for.
        return Prompt("question", (ANSWER,), [Question(words, choices)]) if words and len(fields) <= 1 else None

    def decision(self, prompt: Prompt, answer: Answer) -> Output:
        return AGENT.refusal_answer(words_of(answer, prompt))

    def stop(self, reason: str) -> Output:
        return {"behavior": "deny", "message": reason, "interrupt": True}


CONTROLS = CopilotCli
