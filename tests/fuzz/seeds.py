"""The inputs that fuzzing starts from: our fixtures, and the texts in our tests, as JSON lines."""

import ast
import gzip
import json
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from tests.fuzz.targets import records_in
from todoboard.sources.files.discovery import find_files, read_file
from todoboard.sources.files.problems import UnreadableFileError

TESTS = Path(__file__).parents[1]

_FIXTURES = TESTS / "fixtures"
_LINES = 6
_OPENING_LINES = 2
_TEXT_CHARS = 400


def seeds_of(target):
    """Small inputs, since a fuzzer learns more from many short runs than from a few long ones."""
    cases = sorted(TESTS.glob(f"fuzz/cases/{target}/*"))
    return [*map(as_lines, _SEEDS[target]()), *(case.read_bytes() for case in cases)]


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def texts_in(*patterns, under=TESTS):
    """The string literals of some Python files."""
    nodes = (node for tree in _trees(patterns, under) for node in ast.walk(tree))
    return sorted({node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)})


def _transcripts():
    for path in sorted(_FIXTURES.rglob("*.jsonl")):
        if not path.name.startswith("hooks"):
            records = _shortened(records_in(path.read_bytes()))
            yield from (records[:_OPENING_LINES] + some for some in _pieces(records[_OPENING_LINES:]))
    for path in sorted(_FIXTURES.glob("*/*.json")):
        yield [_shortened(json.loads(path.read_bytes()))]


def _hook_payloads():
    files = [(path.stem, path) for path in TESTS.glob("sources/hooks/payloads/*.jsonl")]
    for agent, path in sorted(files + [(path.parent.name, path) for path in _FIXTURES.glob("*/hooks*.jsonl")]):
        yield from _pieces([{"agent": agent, "payload": _shortened(each)} for each in records_in(path.read_bytes())])


def _traces():
    from google.protobuf.json_format import MessageToDict
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    for path in sorted(_FIXTURES.glob("otlp/*/*.gz")):
        body = gzip.decompress(path.read_bytes())
        request = (
            json.loads(body) if ".json" in path.name else MessageToDict(ExportTraceServiceRequest.FromString(body))
        )
        for scope in (scope for group in request["resourceSpans"] for scope in group["scopeSpans"]):
            for number, span in enumerate(scope["spans"], 1):
                ids = {"traceId": "ab" * 16, "spanId": f"{number:016x}", "parentSpanId": "", "status": {}}
                yield [{"resourceSpans": [{"scopeSpans": [scope | {"spans": [span | ids]}]}]}]


def _todo_calls():
    yield from _pieces(
        [call for call in _recorded_calls() if any(word in str(call) for word in ("odo", "Task", "plan"))]
    )
    for tree in _trees(["plans/test_*.py"], TESTS):
        for function in tree.body:
            yield from _pieces(list(_literal_calls(function)))
    for text in texts_in("plans/test_sql.py"):
        yield [{"tool": "sql", "input": {"description": "Plan", "query": text}, "output": "1 row(s) inserted."}]


def _shell_calls():
    yield from ([call] for call in _recorded_calls())
    for run in json.loads((TESTS / "audit/real_outputs.json").read_bytes()):
        yield [_shell_call(run["command"], run["output"], run["exit_code"])]
    scripts = texts_in("audit/test_shell*.py", "audit/test_commands.py", "audit/test_weakening.py")
    yield from ([_shell_call(script, "", 0)] for script in scripts if " " in script)


def _secrets():
    return ([{"output": text, "input": {"args": [text]}}] for text in texts_in("events/test_redaction.py"))


def _shell_call(command, output, exit_code):
    return {"tool": "Bash", "input": {"command": command}, "output": output, "exit_code": exit_code}


def _recorded_calls():
    calls = defaultdict(dict)
    for path in find_files([_FIXTURES]):
        with suppress(UnreadableFileError):
            for event in (event for event in read_file(path, str) if event["type"].startswith("tool_")):
                fields = {
                    name: event[name] for name in ("tool", "input", "output", "exit_code", "data") if name in event
                }
                calls[path, event["call_id"]] |= _shortened(fields)
    return list(calls.values())


def _literal_calls(function):
    """Wherever a test names a tool and spells out its input, as a call's arguments or as a case."""
    for node in ast.walk(function):
        parts = node.args if isinstance(node, ast.Call) else node.elts if isinstance(node, ast.Tuple) else []
        with suppress(ValueError):
            tool, arguments, *rest = map(ast.literal_eval, parts)
            if isinstance(tool, str) and isinstance(arguments, dict):
                yield {"tool": tool, "input": arguments, "output": rest[0] if rest else ""}


def _trees(patterns, under):
    return (ast.parse(path.read_bytes()) for pattern in patterns for path in sorted(under.glob(pattern)))


def _pieces(records):
    return (records[start : start + _LINES] for start in range(0, len(records), _LINES))


def _shortened(value):
    if isinstance(value, dict):
        return {name: _shortened(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_shortened(item) for item in value]
    return value[:_TEXT_CHARS] if isinstance(value, str) else value


_SEEDS = {
    "readers": _transcripts,
    "hooks": _hook_payloads,
    "traces": _traces,
    "dialects": _todo_calls,
    "shell": _shell_calls,
    "redaction": _secrets,
}
