import json

from tests.plans.folding import Agent
from tests.support.needs import shared


def test_every_reference_payload_ends_in_its_expected_list():
    for case in map(json.loads, shared("samples/payloads.jsonl").read_text().splitlines()):
        agent = Agent()
        for call in case["calls"]:
            if "agent" not in call:
                agent.call(call["tool"], call["input"], call.get("output", ""), is_error=call.get("is_error", False))
        todos = [{"content": step.content, "status": step.status} for step in agent.plan.todos]
        assert todos == case["todos"], case["name"]
