import gzip

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from tests.sources.reading import FIXTURES
from tests.support.waiting import eventually

PROTOBUF = {"Content-Type": "application/x-protobuf"}
JSON = {"Content-Type": "application/json"}


def tool_span(session, **fields):
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.id": "c", "session.id": session}
    return {
        "traceId": "ab" * 16,
        "spanId": "cd" * 8,
        "name": "read",
        "startTimeUnixNano": "1735689600000000000",
        "endTimeUnixNano": 1735689601000000000,
        "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()],
        **fields,
    }


def test_gzipped_protobuf_is_stored_once_however_often_it_is_sent(project):
    for path in sorted(FIXTURES.glob("otlp/langchain/*")) * 2:
        answer = project.post("/v1/traces", content=path.read_bytes(), headers=PROTOBUF | {"Content-Encoding": "gzip"})
        assert (answer.status_code, answer.content) == (200, b"")
        assert answer.headers["Content-Type"] == "application/x-protobuf"
    session = project.session("e8e82a87-fc56-4697-a9b5-f5dec718e03b")
    assert (session["source"], session["tool_calls"], len(session["todos"])) == ("langchain", 12, 5)


def test_chunked_json_is_stored(project):
    for path in sorted(FIXTURES.glob("otlp/ai-sdk/*")):
        body = gzip.decompress(path.read_bytes())
        assert project.post("/v1/traces", content=iter([body[:99], body[99:]]), headers=JSON).json() == {}
    assert project.session("96b9a3ef-ac10-4715-b3f4-5fe5b0f6fe64")["tool_calls"] == 13


@pytest.mark.parametrize(("headers", "body", "reply"), [(PROTOBUF, b"", b""), (JSON, b'{"novelty": 1}', b"{}")])
def test_an_empty_request_succeeds(project, headers, body, reply):
    answer = project.post("/v1/traces", content=body, headers=headers)
    assert (answer.status_code, answer.content) == (200, reply)


def test_bad_spans_cost_only_themselves(project):
    spans = [tool_span("x" * 300), tool_span("partly"), tool_span("partly", startTimeUnixNano="0")]
    answer = project.post("/v1/traces", {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})
    assert answer.json()["partialSuccess"]["rejectedSpans"] == "2"
    assert "256" in answer.json()["partialSuccess"]["errorMessage"]
    assert project.session("partly")["tool_calls"] == 1


def test_a_partial_success_is_in_protobuf_when_the_request_was(project):
    request = ExportTraceServiceRequest()
    request.resource_spans.add().scope_spans.add().spans.add(name="ai.toolCall")
    answer = project.post("/v1/traces", content=request.SerializeToString(), headers=PROTOBUF)
    assert ExportTraceServiceResponse.FromString(answer.content).partial_success.rejected_spans == 1


@pytest.mark.parametrize("body", [b"{", b"[]", b'{"resourceSpans": [7]}', b'{"resourceSpans": 7}'])
def test_undecodable_json_gets_400_as_a_status(project, body):
    answer = project.post("/v1/traces", content=body, headers=JSON)
    assert (answer.status_code, answer.json()["code"]) == (400, 3)


@pytest.mark.parametrize(
    ("headers", "body", "status", "code"),
    [
        ({}, b"\xff\xff", 400, 3),
        ({"Authorization": "Bearer wrong"}, b"", 401, 16),
        ({"Content-Encoding": "gzip"}, gzip.compress(bytes(33 * 2**20), 1), 413, 8),
    ],
    ids=["undecodable", "wrong key", "too large once unpacked"],
)
def test_protobuf_errors_are_statuses_in_protobuf(project, headers, body, status, code):
    answer = project.post("/v1/traces", content=body, headers=PROTOBUF | headers)
    same_layout = ExportTracePartialSuccess.FromString(answer.content)
    assert (answer.status_code, same_layout.rejected_spans) == (status, code)
    assert same_layout.error_message


def test_a_span_whose_parent_never_comes_shows_after_a_wait(project):
    span = tool_span("orphan", traceId="ef" * 16, parentSpanId="12" * 8)
    assert project.post("/v1/traces", {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}).json() == {}
    assert eventually(lambda: project.session("orphan"), seconds=60)["tool_calls"] == 1
