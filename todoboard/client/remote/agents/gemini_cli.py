"""Gemini CLI takes no allow from a hook, and no refusal once it has decided to ask."""

from todoboard.client.remote.controls import Controls, Output, Prompt, questions_in, words_of
from todoboard.client.remote.request import ANSWER, Answer
from todoboard.sources.gemini_cli import AGENT


class GeminiCli(Controls):
    stopping_events = ("BeforeTool", "AfterTool")

    def prompt(self) -> Prompt | None:
        if (self.event, self.tool) == ("BeforeTool", "ask_user"):
            return Prompt("question", (ANSWER,), questions_in(self.arguments))
        return None

    def decision(self, prompt: Prompt, answer: Answer) -> Output:
        return AGENT.refusal_answer(words_of(answer, prompt))


CONTROLS = GeminiCli
