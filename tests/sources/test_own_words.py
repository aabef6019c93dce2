"""Prompts and titles, in every reader that meets a client's context."""

import pytest

from tests.sources.reading import ClaudeLines, read, said, write
from tests.support.events import message
from todoboard.audit.checks.tables import built_in_tables
from todoboard.check.replay import Replay
from todoboard.events.types import parse_event

REMINDER = "<system-reminder>\nThe date has changed.\n</system-reminder>\n"
EDITOR = "# Context from my IDE setup:\n\n## Active file: a.py\n\n## My request for Codex:\n"


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        (REMINDER * 2 + "Fix the cart", "Fix the cart"),
        ("<ide_opened_file>a.py</ide_opened_file>Fix the cart", "Fix the cart"),
        (EDITOR + "Fix the cart", "Fix the cart"),
        ("<task>\nFix the cart\n</task>", "Fix the cart"),
        ("Implement the following plan:\n\n# Plan: Fix the cart\n\n## Context\nIt is slow.", "Fix the cart"),
        ("PLEASE IMPLEMENT THIS PLAN:\n# Fix the cart\nFirst, ...", "Fix the cart"),
        ('<file name="/a.py">\nimport os\n</file>\n<file name="/b.png"></file>\nFix the cart', "Fix the cart"),
        ('<skill name="debug" location="/SKILL.md">\nFirst, ...\n</skill>\n\nFix the cart', "Fix the cart"),
        ('<skill name="debug" location="/SKILL.md">\nFirst, ...\n</skill>', "debug"),
        ("<div> tags break the cart", "<div> tags break the cart"),
    ],
)
def test_a_title_is_the_persons_own_words(prompt, title):
    replay = Replay("s", built_in_tables())
    replay.add(parse_event(message("s", "user", prompt)))
    assert replay.audited.summary.title == title


def codex(text):
    item = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}
    return [{"type": "response_item", "payload": item}]


def gemini(text):
    return [
        {"sessionId": "s", "projectHash": "p", "startTime": "2025-01-01T00:00:00Z"},
        {"id": "m", "type": "user", "content": [{"text": text}]},
    ]


def qwen(text):
    return [{"sessionId": "s", "uuid": "u", "type": "user", "message": {"parts": [{"text": text}]}}]


@pytest.mark.parametrize(
    "records",
    [lambda text: [ClaudeLines().user(text)], codex, gemini, qwen, lambda text: [{"role": "user", "content": text}]],
    ids=["claude", "codex", "gemini", "qwen", "list"],
)
@pytest.mark.parametrize(
    ("text", "words"),
    [
        (REMINDER + "Go on", "Go on"),
        (EDITOR + "Go on", "Go on"),
        ("<my_task>Go on</my_task>", "<my_task>Go on</my_task>"),
        (REMINDER, None),
    ],
)
def test_a_prompt_is_kept_whatever_stands_before_or_around_it(tmp_path, records, text, words):
    assert said(read(write(tmp_path / "t.jsonl", records(text)))) == ([("user", words)] if words else [])
