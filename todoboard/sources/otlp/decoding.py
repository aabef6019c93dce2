"""Decodes OTLP trace requests, in protobuf or JSON, into plain spans."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from todoboard.sources.base.values import Record


class UndecodableError(ValueError):
    pass


@dataclass(frozen=True, slots=True, kw_only=True)
class Span:
    trace_id: str
    span_id: str
    parent_id: str
    """Empty for a trace's root."""
    name: str
    scope: str
    start: int
    """Nanoseconds since the epoch, like `end`."""
    end: int
    attributes: Record
    resource: Record
    failed: bool
    error: str


def from_protobuf(body: bytes) -> list[Span]:
    """Decode a request in protobuf. Raises `UndecodableError`."""
    try:
        request = ExportTraceServiceRequest.FromString(body)
    except DecodeError:
        raise UndecodableError("The body is not an ExportTraceServiceRequest in protobuf.") from None
    return [
        Span(
            trace_id=span.trace_id.hex(),
            span_id=span.span_id.hex(),
            parent_id=span.parent_span_id.hex() if any(span.parent_span_id) else "",
            name=span.name,
            scope=scoped.scope.name,
            start=span.start_time_unix_nano,
            end=span.end_time_unix_nano,
            attributes=_proto_attributes(span.attributes),
            resource=resource,
            failed=span.status.code == Status.STATUS_CODE_ERROR,
            error=span.status.message or _exception(_proto_attributes(event.attributes) for event in span.events),
        )
        for group in request.resource_spans
        for resource in [_proto_attributes(group.resource.attributes)]
        for scoped in group.scope_spans
        for span in scoped.spans
    ]


def from_json(request: Record) -> list[Span]:
    """Decode a request in JSON. protobuf's own JSON parser would take OTLP's hex ids for base64."""
    try:
        return [
            _json_span(span, str(_object(scoped, "scope").get("name", "")), resource)
            for group in _list(request, "resourceSpans")
            for resource in [_json_attributes(_object(group, "resource"))]
            for scoped in _list(group, "scopeSpans")
            for span in _list(scoped, "spans")
        ]
    except (AttributeError, TypeError, ValueError, OverflowError, RecursionError):
        raise UndecodableError("The body is JSON, but not an ExportTraceServiceRequest.") from None


def _exception(events: Iterable[Record]) -> str:
    return next((str(event["exception.message"]) for event in events if "exception.message" in event), "")


def _proto_attributes(pairs: Iterable[KeyValue]) -> Record:
    return {pair.key: _proto_value(pair.value) for pair in pairs}


def _proto_value(value: AnyValue) -> Any:
    match kind := value.WhichOneof("value"):
        case "array_value":
            return [_proto_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _proto_attributes(value.kvlist_value.values)
        case "bytes_value" | None:
            return None
        case _:
            return getattr(value, kind)


def _json_span(span: Record, scope: str, resource: Record) -> Span:
    status, parent_id = _object(span, "status"), str(span.get("parentSpanId") or "").lower()
    return Span(
        trace_id=(span.get("traceId") or "").lower(),
        span_id=(span.get("spanId") or "").lower(),
        parent_id=parent_id if parent_id.strip("0") else "",
        name=str(span.get("name", "")),
        scope=scope,
        start=int(span.get("startTimeUnixNano") or 0),
        end=int(span.get("endTimeUnixNano") or 0),
        attributes=_json_attributes(span),
        resource=resource,
        failed=status.get("code") in (Status.STATUS_CODE_ERROR, "STATUS_CODE_ERROR"),
        error=str(status.get("message") or _exception(map(_json_attributes, _list(span, "events")))),
    )


def _json_attributes(owner: Record, field: str = "attributes") -> Record:
    return {str(pair.get("key")): _json_value(_object(pair, "value")) for pair in _list(owner, field)}


def _json_value(value: Record) -> Any:
    if "arrayValue" in value:
        return [_json_value(item) for item in _list(_object(value, "arrayValue"), "values")]
    if "kvlistValue" in value:
        return _json_attributes(_object(value, "kvlistValue"), "values")
    if value.get("intValue") is not None:
        return int(value["intValue"])
    return next((value[kind] for kind in ("stringValue", "boolValue", "doubleValue") if kind in value), None)


def _object(owner: Record, field: str) -> Record:
    return owner.get(field) or {}


def _list(owner: Record, field: str) -> list[Record]:
    return owner.get(field) or []
