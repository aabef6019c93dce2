"""The hook of an agent that has `--remote` on: it offers prompts to the board, and passes on what people send."""

import json
import time
from collections.abc import Mapping
from typing import Any

from todoboard.client.errors import DeliveryError
from todoboard.client.privacy import Privacy
from todoboard.client.remote.agents import controls_of
from todoboard.client.remote.channel import DELIVERED, REPLY_SECONDS, TOO_LATE, UNCERTAIN, Channel
from todoboard.client.remote.controls import Controls, Output, Prompt, words_of
from todoboard.client.remote.open_calls import OpenCalls
from todoboard.client.remote.request import MESSAGE, STOP, Answer, Request
from todoboard.client.remote.setting import who_may_answer
from todoboard.client.spool import Spool
from todoboard.sources.agents import agent_named
from todoboard.sources.hooks.report import Report, text
from todoboard.sources.hooks.stamps import now

_SHUNNED = "answers-away.json"
_SHUNNED_SECONDS = 30


def respond(payload: Mapping[str, Any], report: Report, spool: Spool) -> bool:
    """Print what the board has for this hook, and return whether there was anything."""
    if not (report.session and (kind := controls_of(report.source)) and who_may_answer(report.source)):
        return False
    return _Hook(kind(payload, report, spool)).run()


def channel_for(controls: Controls) -> Channel:
    """The setting and the folder limits are read anew for each answer."""
    report = controls.report

    def who() -> str | None:
        return who_may_answer(report.source) if Privacy.load().allows(report.folder) else None

    later = () if report.agent else controls.later
    return Channel(controls.spool.connection(), str(report.session), report.agent, who=who, later=later)


class _Hook:
    def __init__(self, controls: Controls) -> None:
        self._controls = controls
        self._report, self._spool, self._event = controls.report, controls.spool, controls.event
        self._source = agent_named(self._report.source)
        self._channel = channel_for(controls)
        self._calls = OpenCalls(self._spool, self._report)
        # Messages and stops are for the main agent.
        self._can_stop = not self._report.agent and self._event in controls.stopping_events

    def run(self) -> bool:
        if self._controls.notes_calls:
            self._calls.update()
        if output := self._controls.go_on_stopping():
            self._tell_state("idle", self._deliver(output, []))
            return True
        if prompt := self._controls.prompt():
            return self._offer(prompt)
        if self._report.agent:
            return False
        has_printed = self._collect()
        if not (has_printed and self._event == self._source.stop_event):  # Or else the turn goes on.
            self._controls.tend_listener()
        return has_printed

    def _offer(self, prompt: Prompt) -> bool:
        controls = self._controls
        notes = self._calls.notes_of(controls.tool, controls.arguments)
        call_id = next(iter(notes.values())) if len(notes) == 1 else text(controls.payload.get("tool_use_id"))
        request = Request(
            prompt.kind,
            controls.tool,
            controls.arguments,
            prompt.actions,
            questions=prompt.questions,
            call_id=call_id,
            hides_prompt=prompt.is_hidden,
            content=Privacy.load().content,
        )

        def is_over() -> bool:
            return controls.is_over() or (bool(notes) and all(map(self._calls.has_ended, notes)))

        name = call_id or request.id
        if controls.queues_prompts and not prompt.is_hidden:
            self._calls.note_prompt(name)
        answer = self._channel.ask(request, accepts=[STOP] if self._can_stop else [], is_over=is_over)
        if answer is None:
            if call_id and (moment := controls.answered_in_terminal_at()):
                self._tell_state("working", moment, call_id=call_id)
            if controls.queues_prompts and prompt.is_hidden:  # Now the terminal shows it.
                self._calls.note_prompt(name)
            return False
        self._calls.forget_prompt(name)
        self._answer(prompt, answer)
        return True

    def _answer(self, prompt: Prompt, answer: Answer) -> None:
        """While another prompt keeps the terminal waiting, this one may have been answered there, unseen."""
        controls = self._controls
        is_in_doubt = not prompt.is_hidden and any(map(controls.may_still_show, self._calls.ages_of_prompts()))
        if answer.action != STOP:
            self._deliver(controls.decision(prompt, answer), [answer], UNCERTAIN if is_in_doubt else DELIVERED)
        elif is_in_doubt:
            self._deliver(controls.stop(words_of(answer)), [answer], UNCERTAIN)
        else:
            self._stop(answer)

    def _collect(self) -> bool:
        """Take what has come since the last hook. It never waits for a person."""
        is_last = self._event == self._source.stop_event
        can_tell = is_last or self._event in self._source.context_events
        if not (can_tell or self._can_stop or self._event in self._controls.polling_events):
            return False
        answers = self._poll([MESSAGE] * can_tell + [STOP] * self._can_stop)
        messages = [answer for answer in answers if answer.action == MESSAGE]
        if stop := next((answer for answer in answers if answer.action == STOP), None):
            self._channel.acknowledge((answer for answer in answers if answer is not stop), TOO_LATE)
            self._stop(stop)
        elif messages:
            words = "\n\n".join(map(words_of, messages))
            telling = self._source.stop_answer if is_last else self._source.context_answer
            moment = self._deliver(telling(self._event, words), messages)
            if is_last:
                self._tell_state("working", moment)
        return bool(answers)

    def _poll(self, accepts: list[str]) -> list[Answer]:
        """A server that keeps one hook waiting is left alone for a while, or every call would pay for it."""
        if self._spool.age(_SHUNNED) < _SHUNNED_SECONDS:
            return []
        began = time.monotonic()
        try:
            return self._channel.poll(accepts=accepts).answers
        except DeliveryError:
            if time.monotonic() - began >= REPLY_SECONDS:
                self._spool.write(_SHUNNED, {})
            return []

    def _stop(self, answer: Answer) -> None:
        """No hook reports the end of a turn that a hook has stopped."""
        self._tell_state("idle", self._deliver(self._controls.stop(words_of(answer)), [answer]))

    def _deliver(self, output: Output, answers: list[Answer], result: str = DELIVERED) -> int:
        """Returns the moment, which is before anything that the agent does next."""
        moment = now()
        print(json.dumps(output), end="", flush=True)
        self._channel.acknowledge(answers, result)
        return moment

    def _tell_state(self, state: str, moment: int, **fields: Any) -> None:
        report = self._report
        report.clock, report.stated_time = moment, None
        report.state(state, **fields)
        self._spool.append(report.events[-1:])
