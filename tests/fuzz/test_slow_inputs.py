"""Short inputs that once took seconds. Each is held to the work that it causes, which a busy machine cannot change."""

import hashlib
from unittest.mock import patch

import pytest

from tests.plans.folding import Agent
from todoboard.audit.shell import grammar, programs, tracing

LOOPS = "for a in 1 2 3 4 5 6 7 8 9 10 11 12; do " * 3 + "{}" + "; done" * 3


def traced(script):
    return tracing.trace(script, "", lambda words: False)


def calls_to(owner, name, work):
    real, calls = getattr(owner, name), []
    with patch.object(owner, name, lambda *arguments: calls.append(arguments) or real(*arguments)):
        work()
    return calls


@pytest.mark.parametrize(
    "script",
    [
        LOOPS.format("echo " + "w " * 5000),
        LOOPS.format("echo " + "a$b" * 5000),
        LOOPS.format("x=" + "a$b" * 5000),
        f"b={'x' * 1900}; " + LOOPS.format("echo " + "$b " * 3000),
        "f() { echo " + "w " * 5000 + "; }; " + "f; " * 1000,
    ],
    ids=["words", "parts", "assignment", "values", "function"],
)
def test_a_long_command_is_not_expanded_hundreds_of_times(script):
    expansions = calls_to(programs, "expand_all", lambda: traced(script))
    assert 0 < sum(list(words) != [("f",)] for words, _ in expansions) < 100


def test_functions_cannot_multiply_their_arguments_without_end():
    script = traced(f"f() {{ g {'$@ ' * 200}; }}; g() {{ echo {'$@ ' * 200}; }}; f {'w ' * 200}; pytest")
    assert max(len(command.words) for command in script.commands) == 201
    assert script.commands[-1].words == ("pytest",)


def test_a_long_chain_of_evals_is_parsed_a_few_times():
    assert len(calls_to(grammar, "_parse", lambda: traced("eval " * 9000 + "'ls'"))) <= 4


def test_nested_commands_are_not_each_read_to_the_end():
    script = "git " + '"$(' * 2000 + ')"' * 2000
    reads = calls_to(grammar.Parsed, "text", lambda: traced(script))
    assert sum(node.end_byte - node.start_byte for _, node in reads) < 50_000_000


def test_steps_with_one_text_get_their_ids_in_linear_time():
    agent = Agent()
    assert len(calls_to(hashlib, "sha256", lambda: agent.write(*["The same"] * 400))) == 400
    assert len({step.id for step in agent.plan.steps}) == 400
