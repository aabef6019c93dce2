"""The hook of an agent whose edits are held. It is imported only then."""

from __future__ import annotations

import io
import json
import os
from contextlib import redirect_stdout, suppress

from todoboard.client.connection import find_connection, own_command
from todoboard.client.holding.gate import Gate
from todoboard.client.privacy import Privacy
from todoboard.client.spool import Spool
from todoboard.sources.agents import PLUGIN_CALL_EVENT, agent_named
from todoboard.sources.hooks import translate
from todoboard.sources.hooks.report import Report, text
from todoboard.sources.hooks.stamps import now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from todoboard.sources.agents import Agent

    Payload = dict[str, Any]


def around(agent: str, payload: Payload, handle: Callable[[], str]) -> str:
    """Run the usual handling of a payload, then refuse its call if need be, even if that handling failed."""
    source, event = agent_named(agent), payload.get("hook_event_name")
    if not event or event not in (source.call_event, source.stop_event) or source.is_anothers(payload):
        return handle()
    printed = io.StringIO()
    try:
        with redirect_stdout(printed):
            return handle()
    finally:
        answer = json.loads(printed.getvalue() or "{}")
        if event == source.call_event:
            answer |= _before_call(source, payload)
        elif not answer:
            answer = _at_stop(source, payload)
        # Our plugins take silence for a crash.
        print(json.dumps(answer) if answer or event == PLUGIN_CALL_EVENT else "", end="", flush=True)


def gate_for(source: Agent, payload: Payload) -> Gate | None:
    """None for a session outside the chosen folders: nobody could approve a plan that is not on the board."""
    report = Report(source.name, now())
    report.read_envelope(payload)
    named = report.session
    with suppress(Exception):
        report = translate(source.name, payload, now(), os.environ)
    with suppress(Exception):
        if not Privacy.load().allows(report.folder):
            return None
    session = report.session or named or ""
    return Gate(session, source.name, report.folder or "", find_connection, report.transcript)


def _before_call(source: Agent, payload: Payload) -> dict[str, Any]:
    if (gate := gate_for(source, payload)) is None:
        return {}
    tool, cwd = text(payload.get("tool_name")) or "", text(payload.get("cwd")) or ""
    plans = os.path.join(source.home_path(), "plans")
    if not (refusal := gate.refusal(tool, payload.get("tool_input"), cwd=cwd, plan_folder=plans)):
        return {}
    answer = source.refusal_answer(refusal)
    if gate.is_blind:  # Agents show this to their user, and not to their model.
        answer["systemMessage"] = f"todoboard cannot confirm an approval. To lift the hold: {own_command()} release"
    return answer


def _at_stop(source: Agent, payload: Payload) -> dict[str, Any]:
    gate = None if payload.get("agent_id") else gate_for(source, payload)
    if not (gate and gate.is_held):
        return {}
    report, spool = Report(source.name, now()), Spool.of(find_connection())
    report.session = gate.session
    if not (news := gate.at_end_of_turn()):
        _start_listener(payload, report, spool)
        return {}
    report.state("working")
    spool.append(report.events)
    return source.stop_answer(str(source.stop_event), news)


def _start_listener(payload: Payload, report: Report, spool: Spool) -> None:
    """So that a verdict can wake the agent. With `--remote`, the hook has done this already."""
    from todoboard.client.remote.agents import controls_of
    from todoboard.client.remote.setting import who_may_answer

    if not who_may_answer(report.source) and (controls := controls_of(report.source)):
        controls(payload, report, spool).tend_listener()
