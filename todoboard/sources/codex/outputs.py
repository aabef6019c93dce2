"""Parses a command's output and exit code from the formats that Codex has used for them."""

import re
from typing import NamedTuple

from todoboard.sources.base.values import Record, decoded, integer, mapping, mappings, string
from todoboard.sources.codex.javascript import variables_in

_HEADER_CHARS = 400
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,9})$", re.MULTILINE)
_PROCESS = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_REFUSAL = re.compile(
    r"failed to parse function arguments|unsupported (?:custom tool )?call|apply_patch verification failed"
    r"|(?:exec_command|write_stdin) failed|(?:exec command|patch) rejected|execution error|aborted\b"
    r"|update_plan is .{0,60}not allowed"
)


class Outcome(NamedTuple):
    output: str
    exit_code: int | None = None
    process: str | None = None
    """Names a command that is still running, for the calls that poll it."""


def outcome_of(text: str) -> Outcome:
    """Parse a command's result, whether it is JSON or text under a header."""
    if structured := structured_outcome(text):
        return structured
    # Only the header counts: the command's own output may hold the same words.
    header, found, _ = text[:_HEADER_CHARS].partition("\nOutput:")
    if not found:
        return Outcome(text)
    code, process = _EXIT_CODE.search(header), _PROCESS.search(header)
    return Outcome(text, int(code[1]) if code else None, process[1] if process else None)


def structured_outcome(text: str) -> Outcome | None:
    """Parse a command's result in JSON. None for any other text."""
    return _structured(mapping(decoded(text))) if text.startswith("{") else None


def structured_outcomes(text: str, source: str) -> list[Outcome]:
    """Parse the command results that a script printed as JSON.

    A script may print one result, all that `Promise.all` or `Promise.allSettled` gave it, or an object of them.
    """
    printed = decoded(text) if text.startswith(("{", "[")) else None
    results = mappings(printed) or [mapping(printed)]
    return [outcome for result in results for outcome in _outcomes_in(result, source)]


def _outcomes_in(printed: Record, source: str) -> list[Outcome]:
    if outcome := _structured(printed):
        return [outcome]
    named = {name: outcome for name, value in printed.items() if (outcome := _structured(mapping(value)))}
    if len(named) < 2:
        return list(named.values())
    # In `{lint, tests}`, only the order of the variables tells which command each name stands for.
    return [named[name] for name in variables_in(source) if name in named]


def _structured(result: Record) -> Outcome | None:
    facts = mapping(result.get("metadata")) or result
    if not isinstance(result.get("output"), str) or not facts.keys() & {"exit_code", "session_id"}:
        return None
    code, process = integer(facts.get("exit_code")), facts.get("session_id")
    return Outcome(string(result["output"]), code, str(process) if process and code is None else None)


def is_refusal(text: str) -> bool:
    """Whether a result says that the call failed or was refused. Rollouts have no error flag."""
    return bool(_REFUSAL.match(text))
