from itertools import permutations

import pytest

from sessions.actions.erasure import erase_events
from sessions.projections.rebuild import rebuild
from tests.support.events import ago, call, labels, message

SHA, REBASED, PATCH = "1234abc" + "0" * 33, "f" * 40, "e" * 40


def edit(name, minutes, **fields):
    change = {"file_path": "/web/cart.py", "old_string": "old", "new_string": "<b>new</b>"}
    return call(name, "Edit", change, "ok", at=ago(minutes=minutes), **fields)


def shell(name, minutes, command, output="", **fields):
    return call(name, "Bash", {"command": command}, output, at=ago(minutes=minutes), exit_code=0, **fields)


def commit(name, minutes, sha=SHA, **fields):
    return {"session": name, "type": "commit", "feed": "git", "sha": sha, "at": ago(minutes=minutes), **fields}


def commits_of(team, name, *fields):
    return [tuple(each[field] for field in fields) for each in team.document(name)["outcome"]["commits"]]


def found_by(team, **query):
    return [each["session"] for each in team.reader().get("/api/v1/sessions", query).json()["items"]]


def test_the_reports_of_a_commit_merge_in_any_order(team):
    for number, order in enumerate(permutations(range(3))):
        name = str(number)
        events = [
            shell(name, 5, "git commit -m 'Fix it'", "[work 1234abc] Fix it", call_id="c"),
            commit(name, 5, subject="Fix it", branch="work", call_id="c"),
            commit(name, 5, REBASED, subject="Fix it", branch="work", call_id="c", replaces=[SHA]),
        ]
        for place in order:
            team.send(events[place])
        assert commits_of(team, name, "sha", "subject", "branch") == [(REBASED, "Fix it", "work")]
    rebuild(team.session(name))
    assert commits_of(team, name, "sha") == [(REBASED,)]


def test_each_commit_says_whether_it_was_checked(team):
    team.send(
        edit("s", 9),
        shell("s", 8, "pytest && git commit -am One", "3 passed in 0.1s\n[main 1111111] One"),
        edit("s", 7),
        shell("s", 6, "git commit -am Two", "[main 2222222] Two"),
        shell("s", 5, "pytest", "3 passed in 0.1s"),
        commit("s", 7, "3" * 40, made_by="person", committed_at=ago(minutes=4)),
        commit("s", 7, "4" * 40, made_by="person", committed_at=ago(minutes=3), has_other_changes=True),
    )
    assert commits_of(team, "s", "made_by", "state") == [
        ("agent", "checked"),
        ("agent", "unchecked"),
        ("person", "checked"),
        ("person", "cannot_tell"),
    ]


def test_a_session_is_found_by_each_of_its_branches_and_commits(team, outsiders):
    team.send(
        labels("s", branch="main", at=ago(minutes=9)),
        shell("s", 8, "git commit -m One", "[side 1234abc] One"),
        labels("s", branch="work", at=ago(minutes=7)),
        commit("other", 5, REBASED),
    )
    outsiders.send(commit("theirs", 5))

    assert team.document("s")["branches"] == ["main", "side", "work"]
    for query in ({"branch": "main"}, {"branch": "side"}, {"commit": SHA}, {"commit": "1234A"}):
        assert found_by(team, **query) == ["s"]
    assert (found_by(team, commit="fffffff"), found_by(team, commit="0000000")) == (["other"], [])
    assert team.reader().get("/api/v1/sessions", {"commit": "%"}).status_code == 422
    assert [each["session"]["session"] for each in team.reader().get(f"/api/v1/commits?sha={SHA}").json()["items"]] == [
        "s"
    ]


@pytest.mark.parametrize("query", [{"sha": SHA}, {"patch_id": PATCH, "path": "cart.py"}])
def test_the_prompt_behind_a_commit_is_the_one_before_its_edits(team, query):
    prompts = [message("s", "user", text, at=ago(minutes=minutes)) for minutes, text in ((9, "Fix it"), (7, "Commit"))]
    team.send(*prompts, edit("s", 8), commit("s", 6, patch_id=PATCH))
    (origin,) = team.reader().get("/api/v1/commits", query).json()["items"]
    assert origin["prompt"]["text"] == "Fix it"


def test_erasing_a_call_takes_its_commits_subject_now_and_after_a_rebase(team):
    said = {"subject": "hunter2", "call_id": "c", "files": {"/web/hunter2.py": [1, 0]}}
    team.send(shell("s", 5, "git commit -m hunter2", "[main 1234abc] hunter2", call_id="c"), commit("s", 5, **said))
    erase_events(team.session("s"), [1], team.owner)
    assert commits_of(team, "s", "sha", "subject") == [(SHA, None)]

    team.send(commit("s", 5, REBASED, replaces=[SHA], **said))
    assert commits_of(team, "s", "sha", "subject") == [(REBASED, None)]
    assert not team.session("s").log.filter(payload__contains="hunter2").exists()


def test_a_files_diffs_come_in_order_and_as_text(team):
    team.send(labels("s", cwd="/web"), shell("s", 5, "sed -i s/a/b/ cart.py"), edit("s", 9))
    page = team.client_of(team.viewer).get(f"/sessions/{team.session('s').uid}/diffs?file=cart.py").text
    assert page.index("&lt;b&gt;new") < page.index("s/a/b/")
    assert team.document("s")["outcome"]["files"] == [{"path": "cart.py", "added": None, "removed": None}]


@pytest.mark.parametrize("edits", [1, 7, 8])
def test_a_commit_is_judged_before_the_rest_of_its_script_wherever_a_checkpoint_falls(team, edits):
    script = "git commit -am One && sed -i s/a/b/ cart.py && pytest && git commit -am Two"
    output = "[main 1111111] One\n3 passed in 0.1s\n[main 2222222] Two"
    team.send(*(edit("s", 20 - number) for number in range(edits)), shell("s", 5, script, output))
    assert commits_of(team, "s", "state") == [("unchecked",), ("checked",)]


def test_a_reset_takes_a_commit_back_whichever_arrives_first(team):
    team.send(shell("s", 4, "git reset --soft HEAD~1"))
    team.send(
        shell("s", 6, "git commit -m One", "[a 1111111] One"), shell("s", 5, "git commit -m Two", "[a 2222222] Two")
    )
    assert commits_of(team, "s", "subject") == [("One",)]
