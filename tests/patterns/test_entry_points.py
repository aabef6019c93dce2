"""The functions that read agents' text take linear time on text that is written to stall them."""

from datetime import UTC, datetime

import pytest

from sessions.rendering.code import highlighted
from sessions.rendering.csv import csv_lines
from sessions.rendering.direction import spell_out_controls
from sessions.rendering.markdown import markdown
from sessions.rendering.terminal import terminal
from sessions.search import terms, texts, words
from sessions.search.snippets import Highlighter
from tests.support.growth import Attack, cpu_limit, grows_linearly
from todoboard.audit.calls.edits import edits_in
from todoboard.audit.calls.reducing import facts_of
from todoboard.audit.checks.outputs import signals_in
from todoboard.audit.checks.tables import built_in_tables, load_tables
from todoboard.audit.promises import promise_of
from todoboard.events.calls import merge_call
from todoboard.events.headline import headline
from todoboard.events.redaction import redact
from todoboard.events.types import ToolCallEvent
from todoboard.plans.fold import apply_call
from todoboard.plans.plan import Plan


def call(tool, arguments, output="", **fields):
    at = datetime(2026, 1, 1, tzinfo=UTC)
    return merge_call(
        [
            ToolCallEvent(
                type="tool_call", session="s", call_id="c", at=at, tool=tool, input=arguments, output=output, **fields
            )
        ]
    )


def facts(*arguments, **fields):
    return facts_of(call(*arguments, **fields), built_in_tables())


def repeated(*pieces, start="", end=""):
    return [Attack(start, piece, end) for piece in pieces]


SECRETS = [
    *repeated("A_TOKEN=x&", "password=a1&", "api_key=a1/", end="("),
    *repeated("secret=a1", end=".x"),
    *repeated("eyJ", "sk-", "://a:", "-----BEGIN PRIVATE KEY-----", "authorization: bearer "),
    *repeated("\\", "\n", start="-----BEGIN PRIVATE KEY-----"),
]
PATCHES = [
    *repeated("a", "a/", " ", start="--- ", end="\n+++ b\n"),
    *repeated("b", start="--- " + "a" * 50 + "\n+++ ", end="\nx"),
    *repeated("--- a\n+++ b\n", "--- a\n+++ b\n@@\n"),
    *repeated("*** Add File: a\n", "+a\n", start="*** Begin Patch\n"),
]
SCRIPTS = repeated("$(", "(a)|", "a <<E\nE\n", "<<'", '"', "a|", "requirements", "bash -c ", start="pytest > ")
OUTPUTS = repeated("\x1b[", "\x1b]", "\x1b[31m\r", "\x1b[1ma", "1", " ", "rc ", "sh:", "1 failed,", "\n")
PROSE = repeated("run ", "verify ", "tests and ", "lint, ", " ", "(", "aB", "é", "a ")
ACCENTS = repeated("\u0301\u0316" * 8, "\u0f73" * 8, start="a")
MARKDOWN = repeated("[", "![", "*a ", "`a``", "> ", "[a](", "|a", "<", "&", "- a\n")

CASES = {
    "redact": (redact, SECRETS),
    "edits_in": (lambda text: edits_in(call("apply_patch", {"patch": text})), PATCHES),
    "headline": (headline, PATCHES),
    "facts_of a patch": (lambda text: facts("apply_patch", {"patch": text}), PATCHES),
    "facts_of a path": (lambda text: facts("Edit", {"path": text + "!.md"}), repeated("requirements", "/", ".")),
    "facts_of a script": (lambda text: facts("Bash", {"command": text}), SCRIPTS),
    "facts_of an output": (lambda text: facts("Bash", {"command": "pytest; echo $?"}, text, exit_code=1), OUTPUTS),
    "promise_of": (promise_of, PROSE),
    "apply_call": (
        lambda text: apply_call(Plan(), call("TaskList", {}, text)),
        repeated(" [blocked by ", " ", start="#1 [pending] a"),
    ),
    "terminal": (terminal, OUTPUTS),
    "markdown": (markdown, MARKDOWN),
    "highlighted": (lambda text: highlighted(text, "bash"), repeated("a\n", '"\n', "$(\n")),
    "spell_out_controls": (spell_out_controls, repeated("<", start="\u202e")),
    "csv_lines": (lambda text: csv_lines([[text]]), repeated("; ", '"', "\n")),
    "indexed_words": (lambda text: words.indexed_words(texts.of_message(text), []), PROSE + ACCENTS),
    "snippet": (Highlighter(terms.parse('"a a b" run*')).snippet, PROSE + ACCENTS),
}


@pytest.mark.parametrize("name", CASES)
def test_time_grows_with_the_length_of_the_text(name):
    work, attacks = CASES[name]
    for attack in attacks:
        with cpu_limit():
            work(attack.text(1))  # Libraries load and patterns compile on first use.
            assert grows_linearly(work, attack, repeats=100), attack


def test_secrets_beside_a_long_expression_are_still_redacted():
    expression = "A_TOKEN=x&" * 10_000 + "("
    with cpu_limit():
        assert redact(f"{expression} B_TOKEN=abcd1234efgh") == f"{expression} B_TOKEN=[redacted secret]"


def test_a_patch_with_a_long_header_is_read():
    path = "a" * 3000
    with cpu_limit():
        assert edits_in(call("apply_patch", {"patch": f"--- {path}\n+++ {path}\nno hunk"})) == []
        (edit,) = edits_in(call("apply_patch", {"patch": f"--- a/{path}\t2026\n+++ b/{path}\n@@\n+new\n"}))
    assert (edit.path, edit.added) == (path, 1)


@pytest.mark.parametrize(
    ("pattern", "line", "counts"),
    [
        (r"(?:\w+ ?)+ broke", "a" * 200, []),
        (r"(?:\w+ ?)+: (\d+) broke", "größe prüfen: 3 broke", [3]),
        (r"[\w\]-]+\s\S{,3} (\d+)", "é]-\u00a0ab 4", [4]),
        (r"(?i:oops) (\d+)", "OOPS 2 \ud800", [2]),
        (r"caf\b", "café", []),
        (r"(\d+) broke(?! nothing)", "5 broke", [5]),
        (r"(\d+) broke(?! nothing)", "5 broke nothing", []),
    ],
)
def test_a_project_s_own_pattern_means_what_it_does_in_python_and_cannot_stall(tmp_path, pattern, line, counts):
    (tmp_path / "checks.toml").write_text(f"[failed]\ntest = ['{pattern}']")
    tables = load_tables(tmp_path / "checks.toml")
    with cpu_limit():
        assert [signal.count for signal in signals_in(line, tables)] == counts


def test_code_that_is_too_slow_to_highlight_is_shown_plain(monkeypatch):
    assert "<span" in highlighted("a < 1", "python")
    monkeypatch.setattr("sessions.rendering.code._ALLOWANCE", -1)
    assert highlighted("a < 1", "python") == "a &lt; 1"
