"""Qwen Code hides its prompt while the hook waits. It takes `continue: false` for a failed call, and goes on."""

from todoboard.client.remote.controls import Controls, Prompt, questions_in
from todoboard.client.remote.request import ALLOW, ANSWER, DENY, SEND_BACK


class QwenCode(Controls):
    polling_events = ("UserPromptSubmit", "PreToolUse")

    def prompt(self) -> Prompt | None:
        """It ignores an allow for the tools that need its own dialog. A refusal's reason carries the answer."""
        if self.event != "PermissionRequest" or self.tool == "propose_goal":
            return None
        if self.tool == "ask_user_question":
            return Prompt("question", (ANSWER,), questions_in(self.arguments))
        if self.tool == "exit_plan_mode":
            return Prompt("plan", (SEND_BACK,))
        return Prompt("permission", (ALLOW, DENY))


CONTROLS = QwenCode
