"""What is fuzzed. A target takes any bytes, and raises only where the product has a fault."""

import json
import tempfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import orjson

from tests.audit.story import Story, audited
from todoboard.audit.checks.tables import built_in_tables
from todoboard.check.replay import Replay
from todoboard.check.transcripts import Transcripts
from todoboard.events.calls import merge_call
from todoboard.events.cleaning import TooDeepError, clean_event
from todoboard.events.screening import cleaned_json
from todoboard.events.types import InvalidEventError, parse_event
from todoboard.plans.fold import apply_call
from todoboard.plans.plan import Plan
from todoboard.sources.agents import AGENT_NAMES
from todoboard.sources.files.problems import UnreadableFileError
from todoboard.sources.hooks import translate
from todoboard.sources.otlp.decoding import UndecodableError, from_json
from todoboard.sources.otlp.drafts import draft_of
from todoboard.sources.otlp.mapping import InvalidSpanError, SpanReader

_NOON = 1_800_000_000_000_000
_RESULT_FIELDS = ("output", "exit_code", "is_error", "data", "withheld")


def readers(data):
    """A transcript in any format is read and audited, or else refused with a reason."""
    transcripts = Transcripts(built_in_tables(), on_problem=str)
    with tempfile.TemporaryDirectory() as folder, suppress(UnreadableFileError):
        (path := Path(folder, "session.jsonl")).write_bytes(data)
        transcripts.read(path)
    for replay in transcripts.sessions.values():
        replay.audited.document().model_dump_json()


def hooks(data):
    """Lines of `{"agent": ..., "payload": ...}` become events that can be audited, or are refused with a reason."""
    sessions = defaultdict(lambda: Replay("s", built_in_tables()))
    for second, line in enumerate(records_in(data)):
        if line.get("agent") in AGENT_NAMES and isinstance(line.get("payload"), dict):
            for event in _valid(_translated(line["agent"], line["payload"], _NOON + second * 10**6)):
                sessions[event.session].add(event)
    for replay in sessions.values():
        replay.audited.document().model_dump_json()


def traces(data):
    """Each span of an OTLP request is read, or else rejected with a reason."""
    for request in records_in(data, orjson.loads):
        with suppress(UndecodableError):
            reader = SpanReader(spans := from_json(request))
            for index in range(len(spans)):
                with suppress(InvalidSpanError, InvalidEventError):
                    draft_of(reader, index)


def dialects(data):
    """Lines of todo calls give plans that can be stored, and whose steps have distinct ids."""
    plan = Plan()
    for event in _valid(_call_events(data)):
        plan = apply_call(plan, merge_call([event])).plan
        assert Plan.model_validate(orjson.loads(orjson.dumps(plan.model_dump(mode="json")))) == plan
        assert len({step.id for step in plan.steps}) == len(plan.steps)


def shell(data):
    """Lines of shell calls give facts that can be stored, and a session that can be audited."""
    story = Story().add("session", cwd="/home/dev/shop").plan("> Run the tests")
    for event in _valid(_call_events(data)):
        story.add("tool_call", **event.model_dump(include={"call_id", "tool", "input", *_RESULT_FIELDS}))
    session = audited(story.plan("x Run the tests").events)
    for stored in (session.document(), *(record.facts for record in session.report.records)):
        assert "\\u0000" not in stored.model_dump_json().replace("\\\\", "")  # PostgreSQL would refuse it.


def redaction(data):
    """Cleaning twice changes nothing, and the screen passes nothing that cleaning would change."""
    for event in records_in(data):
        with suppress(TooDeepError):
            cleaned = clean_event(event)
            assert cleaned_json(event) == orjson.dumps(cleaned)
            assert clean_event(cleaned) == cleaned


TARGETS = {target.__name__: target for target in (readers, hooks, traces, dialects, shell, redaction)}


def records_in(data, parse=json.loads):
    """The lines that are JSON objects."""
    records = []
    for line in data.split(b"\n"):
        with suppress(ValueError, RecursionError):
            records.append(parse(line))
    return [record for record in records if isinstance(record, dict)]


def _translated(agent, payload, now):
    try:
        return translate(agent, payload, now, {}).events
    except ValueError as error:
        if str(error).startswith(("the payload ", "the call ")):  # A sentence of ours, which `doctor` shows.
            return []
        raise


def _call_events(data):
    for number, call in enumerate(records_in(data)):
        fields = {name: call.get(name) for name in ("tool", "input", *_RESULT_FIELDS)}
        address = {"session": "s", "type": "tool_call", "call_id": f"f{number}", "at": _NOON // 10**6 + number}
        yield fields | address | {"output": fields["output"] or ""}


def _valid(raw_events):
    for raw in raw_events:
        with suppress(InvalidEventError):
            yield parse_event(raw)
