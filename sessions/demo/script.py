"""A builder for the timed events of a scripted demo agent."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any, Self

from django.utils.text import slugify

from sessions.actions.demo import SESSION_PREFIX
from todoboard.client.remote.request import Answer, Question, Request
from todoboard.events.types import RawEvent

_MODELS = {"codex": "gpt-5", "gemini-cli": "gemini-2.5-pro"}
_USUAL_MODEL = "claude-sonnet-4-5"
_PACE_WHEN_WATCHED = 3


Sequel = Callable[["Script", Answer], "Script"]
"""What an agent does once its prompt has been answered."""


class Script:
    """One demo agent's events. Each method adds an action, and `cues` holds the (second, event) pairs."""

    def __init__(self, title: str, where: str, source: str, *, starts: float, pace: float) -> None:
        """`where` is `repository/branch`. `starts` is in seconds from now, and `pace` the seconds between actions."""
        self.cues: list[tuple[float, RawEvent]] = []
        self.name = SESSION_PREFIX + slugify(title)
        self.source = source
        self.request: Request | None = None
        """The prompt at which its cues stop."""
        self._sequel: Sequel = lambda script, answer: script
        self._call_id = ""
        self._address = {"session": self.name}
        self._clock, self._pace = starts, pace
        self._todos: dict[str, str] = {}
        self._repository, self._branch = where.split("/")
        model = _MODELS.get(source, _USUAL_MODEL)
        self._emit(
            "session", title=title, source=source, model=model, cwd=f"/srv/{self._repository}", branch=self._branch
        )

    def prompt(self, text: str) -> Self:
        return self._pause(self._pace if self.cues[1:] else 0)._emit("message", role="user", text=text)

    def say(self, text: str) -> Self:
        """The tokens of all the turn's responses are put on this one."""
        usage = {"input": 900 * len(self.cues), "output": 350 * len(self.cues), "cache_read": 4000 * len(self.cues)}
        return self._pause(2)._emit("message", role="assistant", text=text, usage=usage)

    def plan(self, *steps: str) -> Self:
        self._todos = dict.fromkeys(steps, "pending")
        return self.advance()

    def advance(self, *, dropping: str = "") -> Self:
        """Tick the active step and start the next."""
        self._todos = {
            step: "completed" if status == "in_progress" else status
            for step, status in self._todos.items()
            if step != dropping
        }
        if upcoming := next((step for step, status in self._todos.items() if status == "pending"), None):
            self._todos[upcoming] = "in_progress"
        todos = [{"content": step, "status": status} for step, status in self._todos.items()]
        return self._call("todo_write", {"todos": todos}, "Updated.", seconds=0.1)

    def read(self, *paths: str) -> Self:
        for path in paths:
            self._call("Read", {"file_path": path}, f"(the text of {path})", seconds=0.1)
        return self

    def edit(self, path: str, old: str, new: str) -> Self:
        return self._call("Edit", {"file_path": path, "old_string": old, "new_string": new}, "Edited.", seconds=0.1)

    def run(self, command: str, output: str, exit_code: int = 0, seconds: float = 4) -> Self:
        return self._call("Bash", {"command": command}, output, seconds, exit_code=exit_code)

    def commit(self, subject: str) -> Self:
        sha = sha256(subject.encode()).hexdigest()[:7]
        return self.run(
            f'git commit -am "{subject}"', f"[{self._branch} {sha}] {subject}\n 2 files changed", seconds=0.3
        )

    def push(self) -> Self:
        output = (
            f"To git.example.com:acme/{self._repository}.git\n * [new branch]      {self._branch} -> {self._branch}"
        )
        return self.run(f"git push -u origin {self._branch}", output, seconds=2)

    def open_pull_request(self, number: int) -> Self:
        return self.run("gh pr create --fill", f"https://git.example.com/acme/{self._repository}/pull/{number}")

    def delegate(self, task: str, *paths: str) -> Self:
        """Start a subagent that reads some files."""
        call_id = self._start("Agent", {"description": task})
        self._address["agent"] = slugify(task)
        self._emit("session", title=task, parent_call_id=call_id)._emit("state", state="working")
        self.read(*paths).say("That is all of them.").end()
        del self._address["agent"]
        return self._emit("tool_result", call_id=call_id, output=", ".join(paths))

    def ask(self, question: str, *options: str, then: Sequel) -> Self:
        arguments = {"questions": [{"question": question, "options": [{"label": option} for option in options]}]}
        request = Request("question", "AskUserQuestion", arguments, ["answer"], questions=[Question(question, options)])
        return self._wait(request, question, then)

    def ask_to_run(self, command: str, *, then: Sequel) -> Self:
        return self._wait(Request("permission", "Bash", {"command": command}, ["allow", "deny"]), command, then)

    def propose(self, plan: str, *, then: Sequel) -> Self:
        return self._wait(Request("plan", "ExitPlanMode", {"plan": plan}, ["approve", "send_back"]), plan, then)

    def go_on(self, answer: Answer, second: float) -> Self:
        """Add the cues that follow an answer to its prompt, which came at this second."""
        self.request, self._clock, self._pace = None, second, _PACE_WHEN_WATCHED
        words = answer.text or "; ".join(map(", ".join, answer.choices))
        self._emit("tool_result", call_id=self._call_id, output=words, refused=answer.action in ("deny", "send_back"))
        self._sequel(self, answer)
        return self

    def _wait(self, request: Request, reason: str, sequel: Sequel) -> Self:
        kind, tool = request.body["kind"], str(request.body["tool"])
        self.request, self._sequel, self._call_id = request, sequel, self._start(tool, request.body["input"])
        return self._pause(1)._emit("state", state="waiting", kind=kind, reason=reason, call_id=self._call_id)

    def finish_turn(self) -> Self:
        return self._pause(1)._emit("state", state="idle")

    def end(self) -> Self:
        return self._pause(1)._emit("state", state="ended")

    def _call(self, tool: str, arguments: dict[str, Any], output: str, seconds: float, **result: Any) -> Self:
        call_id = self._start(tool, arguments)
        return self._pause(seconds)._emit("tool_result", call_id=call_id, output=output, **result)

    def _start(self, tool: str, arguments: object) -> str:
        call_id = f"call-{len(self.cues)}"
        self._pause(self._pace)._emit("tool_call", call_id=call_id, tool=tool, input=arguments)
        return call_id

    def _pause(self, seconds: float) -> Self:
        self._clock += seconds
        return self

    def _emit(self, event_type: str, **fields: Any) -> Self:
        self.cues.append((self._clock, {**self._address, "type": event_type, "id": str(len(self.cues)), **fields}))
        return self
