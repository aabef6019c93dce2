"""`POST /v1/traces`: OTLP over HTTP. Its answers follow OTLP's specification, not ours."""

import orjson
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceResponse,
)

from sessions.actions.log import NOT_YOURS, Submission
from sessions.ingest import plan_handles
from sessions.ingest.http import Reply, Request, json_object
from sessions.ingest.writer import writer
from sessions.problems import Problem
from todoboard.events.types import Event, InvalidEventError, parse_event
from todoboard.sources.otlp.decoding import Span, UndecodableError, from_json, from_protobuf
from todoboard.sources.otlp.mapping import InvalidSpanError, SpanReader

_PROTOBUF = "application/x-protobuf"
_RPC_CODES = {401: 16, 403: 7, 405: 12, 413: 8, 503: 14}
_INVALID_ARGUMENT = 3


async def handle(request: Request) -> Reply:
    submission, origins, rejected = await request.parse(lambda body: _read(request, body))
    receipt = await writer.write(submission)
    await plan_handles.link(submission)
    rejected |= {origins[position]: NOT_YOURS for position in receipt.refused}
    reason = "; ".join(sorted(set(rejected.values()))[:3])
    if _is_protobuf(request.headers):
        partial = ExportTracePartialSuccess(rejected_spans=len(rejected), error_message=reason) if rejected else None
        return Reply(ExportTraceServiceResponse(partial_success=partial).SerializeToString(), content_type=_PROTOBUF)
    answer = {"partialSuccess": {"rejectedSpans": str(len(rejected)), "errorMessage": reason}} if rejected else {}
    return Reply(orjson.dumps(answer))


def refuse(problem: Problem, headers: dict[str, str]) -> Reply:
    """Format a problem as a `google.rpc.Status`."""
    code = _RPC_CODES.get(problem.status, _INVALID_ARGUMENT)
    if not _is_protobuf(headers):
        return Reply(orjson.dumps({"code": code, "message": problem.detail}), problem.status, headers=problem.headers)
    # This message has the same two fields on the wire, which saves a dependency.
    status = ExportTracePartialSuccess(rejected_spans=code, error_message=problem.detail)
    return Reply(status.SerializeToString(), problem.status, _PROTOBUF, problem.headers)


def _is_protobuf(headers: dict[str, str]) -> bool:
    return "protobuf" in headers.get("content-type", "").lower()


def _read(request: Request, body: bytes) -> tuple[Submission, list[int], dict[int, str]]:
    """The events, the span that each came from, and why any span was rejected."""
    spans = _decode(body, _is_protobuf(request.headers))
    reader = SpanReader(spans)
    events: list[Event] = []
    origins: list[int] = []
    rejected = {}
    labelled: set[tuple[str, str | None, str | None]] = set()  # Every span repeats its session's labels.
    for index in range(len(spans)):
        try:
            new = (raw for raw in reader.events_of(index) if (raw["session"], raw["agent"], raw["id"]) not in labelled)
            found = [parse_event(raw) for raw in new]
        except (InvalidSpanError, InvalidEventError) as error:
            rejected[index] = str(error)
        else:
            labelled.update((event.session, event.agent, event.id) for event in found if event.type == "session")
            events += found
            origins += [index] * len(found)
    return Submission(request.key, events), origins, rejected


def _decode(body: bytes, is_protobuf: bool) -> list[Span]:
    try:
        return from_protobuf(body) if is_protobuf else from_json(json_object(body or b"{}"))
    except UndecodableError as error:
        raise Problem(400, f"{error} Send OTLP traces, as {_PROTOBUF} or application/json.") from None
    except Problem as problem:
        raise Problem(400, f"{problem.detail} For protobuf, set Content-Type to {_PROTOBUF}.") from None
