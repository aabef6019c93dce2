"""Qwen Code hides its prompt while the hook waits. It stops only between a round's results and the model."""

import os

from todoboard.client.remote.controls import Controls, Output, Prompt, permission_decision, questions_in
from todoboard.client.remote.request import ALLOW, ANSWER, DENY, SEND_BACK
from todoboard.sources.agents import denied_permission
from todoboard.sources.hooks.stamps import digest


class QwenCode(Controls):
    polling_events = ("UserPromptSubmit",)
    stopping_events = ("PermissionRequest", "PreToolUse")

    def prompt(self) -> Prompt | None:
        """It ignores an allow for the tools that need its own dialog. A refusal's reason carries the answer."""
        if self.event != "PermissionRequest" or self.tool == "propose_goal":
            return None
        if self.tool == "ask_user_question":
            return Prompt("question", (ANSWER,), questions_in(self.arguments))
        if self.tool == "exit_plan_mode":
            return Prompt("plan", (SEND_BACK,))
        return Prompt("permission", (ALLOW, DENY))

    def stop(self, reason: str) -> Output:
        """Stopping drops the round's results, and the model is told that its calls failed. So first refuse them."""
        self.spool.write(self._stop_note, {"reason": reason})
        if self.event == "PermissionRequest":
            return permission_decision(behavior="deny", message=reason)
        return denied_permission(reason)

    def go_on_stopping(self) -> Output | None:
        if self.report.agent or not (reason := self.spool.read(self._stop_note).get("reason")):
            return None
        if self.event in self.stopping_events:
            return self.stop(reason)
        if self.event in ("UserPromptSubmit", "Stop", "SessionEnd"):
            self.spool.remove(self._stop_note)
        is_new_prompt = self.payload.get("submitted_prompt") or self.payload.get("prompt")
        return super().stop(reason) if self.event == "UserPromptSubmit" and not is_new_prompt else None

    @property
    def _stop_note(self) -> str:
        return os.path.join("stopping", f"{digest(self.report.session)}.json")


CONTROLS = QwenCode
