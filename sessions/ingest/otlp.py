"""`POST /v1/traces`: OTLP over HTTP. Its answers follow OTLP's specification, not ours."""

import asyncio
from functools import partial

import orjson
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceResponse,
)

from sessions.actions import traces
from sessions.actions.log import NOT_YOURS, Submission
from sessions.ingest import plan_handles
from sessions.ingest.http import Reply, Request, json_object
from sessions.ingest.writer import writer
from sessions.models import ApiKey
from sessions.problems import Problem
from todoboard.events.types import InvalidEventError
from todoboard.sources.otlp.decoding import Span, UndecodableError, from_json, from_protobuf
from todoboard.sources.otlp.drafts import Draft, draft_of
from todoboard.sources.otlp.mapping import InvalidSpanError, SpanReader

_PROTOBUF = "application/x-protobuf"
_RPC_CODES = {401: 16, 403: 7, 405: 12, 413: 8, 503: 14}
_INVALID_ARGUMENT = 3


async def handle(request: Request) -> Reply:
    drafts, rejected = await request.parse(lambda body: _read(request, body))
    placed = await writer.run(partial(traces.place, request.key, drafts))
    refused = await log(request.key, placed)
    rejected += [NOT_YOURS for draft in drafts if (draft.trace_id, draft.span_id) in refused]
    reason = "; ".join(sorted(set(rejected))[:3])
    if _is_protobuf(request.headers):
        success = ExportTracePartialSuccess(rejected_spans=len(rejected), error_message=reason) if rejected else None
        return Reply(ExportTraceServiceResponse(partial_success=success).SerializeToString(), content_type=_PROTOBUF)
    answer = {"partialSuccess": {"rejectedSpans": str(len(rejected)), "errorMessage": reason}} if rejected else {}
    return Reply(orjson.dumps(answer))


async def log(key: ApiKey, placed: traces.Placed) -> set[traces.SpanName]:
    """Log the events of spans that have their place. Returns the spans that addressed someone else's session."""
    submission, origins = await asyncio.to_thread(_submission, key, placed)
    receipt = await writer.write(submission)
    await plan_handles.link(submission)
    if placed.held:  # Only now, so that a crash before this loses nothing.
        await writer.run(partial(traces.forget_held, placed.held))
    return {origins[position] for position in receipt.refused}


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


def _read(request: Request, body: bytes) -> tuple[list[Draft], list[str]]:
    """The spans that can be read, and why each of the others cannot."""
    spans = _decode(body, _is_protobuf(request.headers))
    reader = SpanReader(spans)
    drafts, rejected = [], []
    for index in range(len(spans)):
        try:
            drafts.append(draft_of(reader, index))
        except (InvalidSpanError, InvalidEventError) as error:
            rejected.append(str(error))
    return drafts, rejected


def _submission(key: ApiKey, placed: traces.Placed) -> tuple[Submission, list[traces.SpanName]]:
    """The events to log, and the span that each came from."""
    events = placed.events()
    return Submission(key, [event for _, event in events]), [span for span, _ in events]


def _decode(body: bytes, is_protobuf: bool) -> list[Span]:
    try:
        return from_protobuf(body) if is_protobuf else from_json(json_object(body or b"{}"))
    except UndecodableError as error:
        raise Problem(400, f"{error} Send OTLP traces, as {_PROTOBUF} or application/json.") from None
    except Problem as problem:
        raise Problem(400, f"{problem.detail} For protobuf, set Content-Type to {_PROTOBUF}.") from None
