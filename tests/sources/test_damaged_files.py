import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.sources import reading
from tests.sources.reading import FIXTURES, ClaudeLines, calls, lines, read, said, tokens, write
from todoboard.events.limits import MIB
from todoboard.sources.files.discovery import read_file
from todoboard.sources.files.problems import UnreadableFileError

LINE_FILES = [reading.CLAUDE_FORK, reading.CODEX, reading.CODEX_SCRIPTS, reading.GEMINI]
ENCODINGS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n\n")).encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-be"),
    "no last line end": lambda text: text.rstrip().encode(),
}
LAYOUTS = {
    "two records on a line": lambda text: re.sub(r"(.+)\n(.+\n)", r"\1\2", text).encode(),
    "each line twice": lambda text: re.sub(r"(.+\n)", r"\1\1", text).encode(),
    "unknown records": lambda text: re.sub(r"(.+\n)", r'{"type": "novelty", "payload": 7}\n\1', text).encode(),
    "NULs left by a crash": lambda text: text.replace("\n", "\n\0\0\0\0").encode(),
    "one array": lambda text: json.dumps([json.loads(line) for line in text.splitlines()], indent=1).encode(),
}


def read_with_problems(path):
    problems = []
    return list(read_file(path, problems.append)), [(problem.line, problem.reason) for problem in problems]


def saved_as(tmp_path, sample, change):
    (tmp_path / sample.name).write_bytes(change(sample.read_text()))
    return tmp_path / sample.name


@pytest.mark.parametrize("sample", LINE_FILES)
@pytest.mark.parametrize("change", ENCODINGS | LAYOUTS)
def test_json_lines_read_the_same_however_they_were_saved(tmp_path, sample, change):
    clean = read(saved_as(tmp_path, sample, str.encode))
    assert read(saved_as(tmp_path, sample, (ENCODINGS | LAYOUTS)[change])) == clean


@pytest.mark.parametrize("sample", [reading.OPENCODE, FIXTURES / "ai-sdk/messages.json"])
@pytest.mark.parametrize("change", ENCODINGS)
def test_documents_read_the_same_however_they_were_saved(tmp_path, sample, change):
    clean = read(saved_as(tmp_path, sample, str.encode))
    assert read(saved_as(tmp_path, sample, ENCODINGS[change])) == clean


@pytest.mark.parametrize("spelling", [r": \1.0", r': "\1"'])
def test_numbers_may_be_respelled(tmp_path, spelling):
    events = read(
        saved_as(tmp_path, reading.OPENCODE, lambda text: re.sub(r"(?m): (\d+)(?=,?$)", spelling, text).encode())
    )
    assert tokens(events, "input") == 18150
    assert [call.started_at for call in calls(events)] == [call.started_at for call in calls(read(reading.OPENCODE))]


def test_odd_characters_stay_or_are_replaced(tmp_path):
    line = json.dumps(ClaudeLines().user("a@b\0c\ud800d")).replace("@", "\u2028")
    (tmp_path / "a.jsonl").write_text(line + "\n", encoding="utf-8")
    assert said(read(tmp_path / "a.jsonl")) == [("user", "a\u2028b\ufffdc\ufffdd")]


def test_a_32_mb_line_is_kept_as_head_and_tail(tmp_path):
    [(_, text)] = said(read(write(tmp_path / "a.jsonl", [ClaudeLines().user("head" + " " * 32 * MIB + "tail")])))
    assert (text[:4], text[-4:]) == ("head", "tail")
    assert len(text) <= MIB


def test_a_line_past_the_limit_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr("todoboard.sources.files.lines.MAX_LINE_BYTES", 1000)
    make = ClaudeLines()
    events, problems = read_with_problems(write(tmp_path / "a.jsonl", map(make.user, ["a", "b" * 5000, "c"])))
    assert said(events) == [("user", "a"), ("user", "c")]
    assert problems == [(2, "the line is longer than 64 MiB")]


def test_broken_lines_cost_only_themselves_and_are_reported(tmp_path):
    make = ClaudeLines()
    a, b, c, d, e = (lines([make.user(text)]) for text in "abcde")
    misshapen = lines([make.line("assistant")])
    (tmp_path / "a.jsonl").write_text(f"{a[:30]}\n{b}{misshapen}{c[:50]}{d}42\n{e[:-9]}")
    events, problems = read_with_problems(tmp_path / "a.jsonl")
    assert said(events) == [("user", "b"), ("user", "d")]
    assert problems == [
        (1, "broken JSON"),
        (3, "not like the records of Claude Code transcripts: it has no 'message'"),
        (4, "broken JSON"),
        (5, "not a JSON object"),
        (6, "the last line is only half written"),
    ]


def test_a_half_written_document_names_the_line(tmp_path):
    path = saved_as(tmp_path, reading.OPENCODE, lambda text: "\n".join(text.splitlines()[:40]).encode())
    with pytest.raises(UnreadableFileError, match=r"export\.json:40: broken or half-written"):
        read(path)


def test_secrets_are_redacted(tmp_path):
    path = write(tmp_path / "a.jsonl", [ClaudeLines().user("use ghp_" + "a1" * 18)])
    assert said(read(path)) == [("user", "use [redacted GitHub token]")]


def slots(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from slots(value[key])


@pytest.mark.parametrize("sample", [*LINE_FILES, reading.OPENCODE, FIXTURES / "lovia/entries.json"])
@given(random=st.randoms(use_true_random=True))
def test_fields_of_the_wrong_type_never_stop_a_reader(tmp_path_factory, sample, random):
    text = sample.read_text()
    records = [json.loads(line) for line in (text.splitlines() if sample.suffix == ".jsonl" else [text])]
    for owner, key in random.sample(list(slots(records))[40:], 25):
        owner[key] = random.choice([None, 7, -1e300, True, "", "\ud800", [], [None], {}, {"type": []}])
    path = write(tmp_path_factory.getbasetemp() / "misshapen.jsonl", records)
    try:
        events, _ = read_with_problems(path)
    except UnreadableFileError:
        assert sample == reading.OPENCODE  # Its one record may have lost what marks the format.
    else:
        assert events
