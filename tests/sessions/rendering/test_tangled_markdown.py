from itertools import count
from pathlib import Path

import pytest

from sessions.rendering import markdown as module
from sessions.rendering.markdown import markdown

TANGLES = {
    "brackets": "![" * 49_000,
    "lists": "- - - - - - - - - a\n" * 4_900,
    "lines of a link": "[a\n" * 30_000,
    "empty cells": "|a" * 500 + "\n" + "|-" * 500 + "\n" + "a\n" * 120,
    "one long link": f"[a]: http://{'x' * 2000}\n\n" + "[a]" * 300,
}


@pytest.mark.parametrize("name", TANGLES)
def test_the_parser_gives_up_on_a_tangle_and_its_text_is_still_shown(name, monkeypatch):
    monkeypatch.setattr(module, "_MAX_STEPS", 3000)
    assert markdown(TANGLES[name]) == f"<pre>{TANGLES[name]}</pre>"


@pytest.mark.parametrize("text", ["", "#", "1.", "```", ">", "|a|\n|-|", "1\n2\n3\n" * 20, "- a\n" * 500])
def test_short_and_dense_texts_are_no_tangles(text):
    assert markdown(text) != f"<pre>{text}</pre>"


def test_prose_of_the_greatest_length_is_rendered():
    manual = "".join(page.read_text() for page in sorted((Path(__file__).parents[3] / "docs").glob("*.md")))
    assert "<table" in markdown(manual[:100_000])


def test_code_blocks_share_one_allowance_for_highlighting(monkeypatch):
    languages, ticks = [], count()
    monkeypatch.setattr(module.time, "thread_time", lambda: next(ticks) * 0.125)
    monkeypatch.setattr(module, "highlighted", lambda text, language: languages.append(language) or text)
    assert markdown("```python\nslow\n```\n" * 1000).count("slow") == 1000
    assert languages.count("python") == 3
