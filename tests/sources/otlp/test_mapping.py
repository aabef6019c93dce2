import gzip
import json
from dataclasses import replace

import pytest

from tests.sources.reading import FIXTURES, calls, final_statuses, labels, of_type, said, tokens
from todoboard.sources.otlp.decoding import Span, from_json, from_protobuf
from todoboard.sources.otlp.mapping import SpanReader

DONE, ACTIVE = "completed", "in_progress"
SPAN = Span(
    trace_id="t", span_id="s", parent_id="p", name="n", scope="", start=10**18, end=10**18 + 10**9,
    attributes={}, resource={}, failed=False, error="",
)  # fmt: skip


def recorded(framework):
    bodies = [(path.name, gzip.decompress(path.read_bytes())) for path in sorted(FIXTURES.glob(f"otlp/{framework}/*"))]
    return [
        span
        for name, body in bodies
        for span in (from_protobuf(body) if ".pb" in name else from_json(json.loads(body)))
    ]


def events_of(*requests):
    """The first copy of each event, as the server keeps it."""
    events = {}
    for spans in requests:
        reader = SpanReader(spans)
        for index in range(len(spans)):
            for event in reader.events_of(index):
                events.setdefault((event["agent"], event["id"]), event)
    return sorted(events.values(), key=lambda event: event["at"])


@pytest.mark.parametrize(
    ("framework", "call_count", "failures", "statuses"),
    [
        ("pydantic-ai", 12, 2, [DONE, DONE, DONE, DONE, ACTIVE]),
        ("langchain", 12, 2, [DONE, DONE, DONE, DONE, ACTIVE]),
        ("ai-sdk", 13, 1, [DONE, ACTIVE, DONE, "pending"]),
    ],
)
def test_real_traces_give_the_same_session_whole_or_span_by_span_backwards(framework, call_count, failures, statuses):
    spans = recorded(framework)
    whole, scattered = events_of(spans), events_of(*([span] for span in reversed(spans)))
    assert labels(whole)["source"] == framework
    assert (len(calls(whole)), sum(call.failed for call in calls(whole))) == (call_count, failures)
    assert final_statuses(whole) == statuses
    assert of_type(whole, "state")[-1]["state"] == "idle"
    assert (calls(scattered), said(scattered)) == (calls(whole), said(whole))


def test_history_and_totals_are_not_counted_again():
    spans = recorded("pydantic-ai")
    events = events_of(spans)
    assert tokens(events, "input") == sum(
        span.attributes.get("gen_ai.aggregated_usage.input_tokens", 0) for span in spans
    )
    assert [role for role, _ in said(events)].count("user") == len({span.trace_id for span in spans})


def test_langchains_bare_string_argument_gives_way_to_what_the_model_sent():
    shell = next(call for call in calls(events_of(recorded("langchain"))) if call.tool == "run_shell")
    assert shell.input == {"command": "grep -n PAGE_SIZE orders.py"}


def test_spans_about_other_things_are_passed_over():
    assert events_of([replace(SPAN, attributes={"http.method": "GET"})]) == []


def test_a_call_without_content_is_withheld_and_without_a_session_belongs_to_its_trace():
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "todo_write", "gen_ai.tool.call.id": "c"}
    events = events_of([replace(SPAN, attributes=attributes)])
    assert [(call.finished, call.withheld) for call in calls(events)] == [(True, True)]
    assert labels(events)["session"] == "t"


def test_a_graph_inside_a_tool_is_a_subagent():
    metadata = json.dumps({"langgraph_checkpoint_ns": "tools:outer|tools:inner", "lc_agent_name": "scout"})
    events = events_of([replace(SPAN, attributes={"openinference.span.kind": "TOOL", "metadata": metadata})])
    assert (labels(events, "outer")["title"], len(calls(events, "outer"))) == ("scout", 1)


@pytest.mark.parametrize("name", ["openai.response.service_tier", "gen_ai.openai.response.service_tier"])
@pytest.mark.parametrize(("stated", "tier"), [("flex", "flex"), ("default", None)])
def test_tokens_have_their_service_tier(name, stated, tier):
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 5, name: stated}

    [reply] = of_type(events_of([replace(SPAN, attributes=attributes)]), "message")

    assert reply["usage"].get("service_tier") == tier
