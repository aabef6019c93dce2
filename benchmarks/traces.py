"""OTLP tool spans, from the first post until all can be queried, beside Arize Phoenix on SQLite."""

import json
import os
import time
from collections.abc import Callable

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks import peers
from benchmarks.measure import report, running_server, scratch
from tests.support.waiting import eventually

SESSIONS = 20
SPANS_EACH = 256
_PROTOBUF = {"Content-Type": "application/x-protobuf"}
_PHOENIX_COUNT = {"query": "{ projects { edges { node { recordCount } } } }"}


def request_body(session: str, spans: int) -> bytes:
    request, trace_id, start = ExportTraceServiceRequest(), os.urandom(16), time.time_ns()
    scope = request.resource_spans.add().scope_spans.add()
    for number in range(spans):
        span = scope.spans.add(trace_id=trace_id, span_id=os.urandom(8), name="execute_tool read_file")
        span.start_time_unix_nano, span.end_time_unix_nano = start + number * 10**6, start + number * 10**6 + 500_000
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.conversation.id": session,
            "gen_ai.tool.name": "read_file",
            "gen_ai.tool.call.id": f"call-{number}",
            "gen_ai.tool.call.arguments": json.dumps({"path": f"src/module_{number}.py"}),
            "gen_ai.tool.call.result": f"def handler_{number}(request):\n    return render(request, 'page.html')\n" * 4,
        }
        for key, value in attributes.items():
            span.attributes.add(key=key).value.string_value = value
    return request.SerializeToString()


def rate(post: Callable[[bytes], int], stored: Callable[[], int]) -> float:
    def send(body: bytes) -> None:
        eventually(lambda: post(body) == 200, seconds=600)  # As an exporter would, on 503.

    def await_count(count: int) -> None:
        deadline = time.monotonic() + 600
        while stored() < count:
            if time.monotonic() > deadline:
                raise RuntimeError("the spans never became queryable")
            time.sleep(0.5)  # Asking more often would slow the server that is being asked.

    send(request_body("warm-up", 1))
    await_count(1)
    bodies = [request_body(f"session-{number}", SPANS_EACH) for number in range(SESSIONS)]
    started = time.perf_counter()
    for body in bodies:
        send(body)
    await_count(1 + SESSIONS * SPANS_EACH)
    return SESSIONS * SPANS_EACH / (time.perf_counter() - started)


def main() -> None:
    with running_server() as server:
        project = server.project()
        ours = rate(
            lambda body: project.post("/v1/traces", headers=_PROTOBUF, content=body).status_code,
            lambda: sum(session["tool_calls"] for session in project.get("/api/v1/sessions")["items"]),
        )
    with scratch() as home, peers.phoenix(home) as phoenix:

        def stored_by_phoenix() -> int:
            projects = phoenix.http.post("/graphql", json=_PHOENIX_COUNT).json()["data"]["projects"]["edges"]
            return sum(project["node"]["recordCount"] for project in projects)

        theirs = rate(
            lambda body: phoenix.http.post("/v1/traces", headers=_PROTOBUF, content=body).status_code, stored_by_phoenix
        )
    report("OTLP tool spans", f"{ours:.0f}/s", f"Phoenix's {theirs:.0f}/s", ours / theirs, at_least=15)


if __name__ == "__main__":
    main()
