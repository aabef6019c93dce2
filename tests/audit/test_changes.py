from datetime import UTC, datetime, timedelta

import pytest

from todoboard.audit.calls.commits import commits_shown_by
from todoboard.audit.changes.commits import Commit, current
from todoboard.audit.changes.files import Change, changed_files, changes_by
from todoboard.events.calls import Call
from todoboard.events.repositories import repository_at

NOW = datetime(2026, 1, 1, tzinfo=UTC)
LATER = NOW + timedelta(minutes=1)
WRITE = {"file_path": "a.py", "content": "kept\nnew\n"}
HUNK = [" kept", "-- gone", "-gone too", "+new", "\\ No newline at end of file"]
DIFF = "\n".join(["Index: a.py", "=====", "--- a.py", "+++ a.py", "@@ -1,3 +1,2 @@", *HUNK])


def made(tool, arguments, output="", at=NOW, **fields):
    return Call(call_id="c", tool=tool, input=arguments, output=output, started_at=at, finished_at=at, **fields)


def shown(command, output, exit_code=0, at=NOW):
    return commits_shown_by(made("Bash", {"command": command}, output, at, exit_code=exit_code))


@pytest.mark.parametrize(
    ("call", "lines"),
    [
        (made("Write", WRITE, data={"type": "update", "structuredPatch": [{"oldStart": 1, "lines": HUNK}]}), (1, 2)),
        (made("write_file", WRITE, data={"fileDiff": DIFF}), (1, 2)),
        (made("edit", {"filePath": "a.py", "oldString": "a", "replaceAll": True}, data={"diff": DIFF}), (1, 2)),
        (made("Write", WRITE, data={"type": "create", "structuredPatch": []}), (2, 0)),
        (made("Write", WRITE, "File created successfully at: a.py"), (2, 0)),
        (made("write", WRITE, data={"exists": False}), (2, 0)),
        (made("Write", WRITE, "The file a.py has been updated."), (None, None)),
        (made("Write", WRITE, data={"structuredPatch": [3, {"lines": None}]}), (None, None)),
        (made("Edit", {"file_path": "./a.py", "old_string": "a\nb", "new_string": "a\nc\nd"}), (2, 1)),
        (made("Edit", {"file_path": "a.py", "old_string": "a", "new_string": "b", "replace_all": True}), (None, None)),
        (made("apply_patch", "*** Begin Patch\n*** Delete File: a.py\n*** End Patch"), (None, None)),
        (made("Bash", {"command": "sed -i s/a/b/ a.py"}), (None, None)),
    ],
)
def test_lines_are_counted_only_from_a_whole_diff(call, lines):
    assert [change[:3] for change in changes_by(call, ["a.py"])] == [("a.py", *lines)]


@pytest.mark.parametrize(("edited_at", "lines"), [(NOW, (7, 3)), (LATER + timedelta(seconds=1), (None, None))])
def test_git_counts_a_file_whose_every_edit_is_committed(edited_at, lines):
    changes = [Change("/web/a.py", 1, 1, NOW), Change("a.py", None, None, edited_at)]
    (file,) = changed_files(changes, [Commit(sha="1234567", at=LATER, files={"/web/a.py": (7, 3)})], "/web/")
    assert (file.path, file.calls, file.added, file.removed) == ("a.py", 2, *lines)


@pytest.mark.parametrize(
    ("command", "output", "commits"),
    [
        ("git commit -m 'Fix it'", "[fix/a 1234abc] Fix it\n 1 file changed", [("1234abc", "fix/a", "Fix it")]),
        ("git commit -F m", "[main (root-commit) 1234abc] First", [("1234abc", "main", "First")]),
        ("git commit -m 'Fix it'", "[detached HEAD 1234abc] WEB-1 Fix it", [("1234abc", "", "WEB-1 Fix it")]),
        ("git commit -m Real", "[t 0000aaa] In a hook's test\n[main 1234abc] Real", [("1234abc", "main", "Real")]),
        ("git commit -qm New && git log --oneline", "1234abc (HEAD -> x) New\n0000aaa Old", [("1234abc", "", "New")]),
        ("git commit -qm Old; git log --oneline", "nothing to commit, working tree clean\n0000aaa Old", []),
        ("git commit -qm 'Fix it'", "", []),
        ("grep -r 'git commit' logs", "[main 1234abc] Fix it", []),
        ("echo git commit; git pull", "[main 1234abc] Fix it", []),
        ("git rebase --continue", "[detached HEAD 1234abc] Someone else's", []),
    ],
)
def test_a_transcript_shows_only_the_commits_that_its_commands_made(command, output, commits):
    assert [(commit.sha, commit.branch, commit.subject) for commit in shown(command, output)] == commits


def test_an_amend_in_a_transcript_replaces_the_commit_before_it():
    first = shown("git commit -m One", "[main 1111111] One")
    amended = shown("git commit --amend --no-edit", "[main 2222222] One", at=LATER)
    assert [commit.sha for commit in current([*amended, *first])] == ["2222222"]


@pytest.mark.parametrize(
    "folder",
    [
        "/srv/shop/",
        "/srv/shop/.claude/worktrees/otter/src",
        "/srv/shop/.worktrees/feat/login",
        "/srv/shop.worktrees/login",
        "/home/dev/.codex/worktrees/e76f/shop",
        "C:\\Users\\dev\\.cursor\\worktrees\\shop\\abc",
    ],
)
def test_a_worktrees_path_names_its_repository(folder):
    assert repository_at(folder) == "shop"
