from datetime import UTC, datetime

import pytest

from sessions.rendering.calls import blocks_of
from todoboard.audit.calls.edits import edits_in
from todoboard.events.calls import Call

NOW = datetime.now(UTC)
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n same\n-old\n+new\n*** End Patch"
SIGNS = {"added": "+", "removed": "-", "same": " ", "gap": ""}


def made(tool, arguments, output=""):
    return Call(call_id="c", tool=tool, input=arguments, output=output, started_at=NOW, finished_at=NOW)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Edit", {"file_path": "a.py", "old_string": "same\nold", "new_string": "same\nnew"}),
        ("edit", {"filePath": "a.py", "oldString": "same\nold\n", "newString": "same\nnew\n"}),
        ("MultiEdit", {"file_path": "a.py", "edits": [{"old_string": "same\nold", "new_string": "same\nnew"}, 3]}),
        ("replace", '{"file_path": "a.py", "old_string": "same\\nold", "new_string": "same\\nnew"}'),
        ("apply_patch", PATCH),
        ("apply_patch", {"patchText": PATCH}),
        ("shell", {"command": ["apply_patch", PATCH]}),
        ("exec_command", {"cmd": f"apply_patch <<'E'\n{PATCH}\nE"}),
    ],
)
def test_each_agents_edit_becomes_the_same_diff(tool, arguments):
    (edit,) = edits_in(made(tool, arguments))
    assert (edit.path, [SIGNS[kind] + text for kind, text in edit.lines]) == ("a.py", [" same", "-old", "+new"])


def test_a_unified_diff_is_split_by_file():
    patch = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x\n+y\ndiff --git\n--- a/b.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-z\n"
    edits = edits_in(made("apply_patch", {"patch": patch}))
    assert [(edit.path, edit.added, edit.removed) for edit in edits] == [("a.py", 1, 1), ("b.py", 0, 1)]


@pytest.mark.parametrize(
    ("tool", "arguments", "kinds"),
    [
        ("Bash", {"command": "ls"}, ["shell", "terminal"]),
        ("Write", {"file_path": "a.py", "content": "x"}, ["diff", "data"]),
        ("Task", {"prompt": "Go"}, ["prose", "prose"]),
        ("Edit", {"file_path": 3, "old_string": None}, ["data", "data"]),
        ("other", "[" * 900 + "]" * 900, ["data", "data"]),
    ],
)
def test_a_call_takes_the_form_that_suits_it(tool, arguments, kinds):
    assert [block.kind for block in blocks_of(made(tool, arguments, "done"))] == kinds


def test_a_large_body_keeps_its_ends_until_all_is_asked_for():
    text = "first\n" + "x\n" * 20_000 + "last"
    diff, result = blocks_of(large := made("Write", {"file_path": "a", "content": text}, text))
    assert (diff.is_shortened, result.is_shortened) == (True, True)
    assert (result.html[:5], result.html[-4:], len(result.html) < 13_000) == ("first", "last", True)
    assert not any(block.is_shortened for block in blocks_of(large, whole=True))
