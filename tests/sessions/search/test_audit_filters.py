"""Finding calls by repository, family, result and time, and what a row or a CSV line says of them."""

import re

import pytest

from tests.sessions.search.test_audit_view import downloaded
from tests.support.events import ago, call, labels, plan
from tests.support.stories import RED_TESTS, timed


def listed(client, **filters):
    return sorted(row.call_id for row in client.get("/audit", filters).context["page"].items)


def marked_red(page):
    return len(re.findall(r'<details class="call failed"', page.text))


def test_a_repository_takes_in_its_subagents_calls_and_no_other_projects(team, outsiders, client):
    team.send(labels("a", cwd="/srv/api"), call("a", "Read", "x", call_id="own"))
    team.send(call("a", "Read", "x", call_id="helpers", agent="scout"))
    team.send(labels("w", cwd="/srv/web"), call("w", "Read", "x", call_id="web"))
    outsiders.send(labels("a", cwd="/srv/api"), call("a", "Read", "x", call_id="theirs"))
    assert listed(client, repository="api") == listed(client, repository="api", session="a") == ["helpers", "own"]
    assert listed(client, repository="web", session="a") == []


def test_a_family_finds_its_tools_under_every_agents_name(team, client):
    shells = {
        "Bash": {"command": "ls"},
        "bash": {"command": "make"},
        "exec_command": {"cmd": "make"},
        "run_shell_command": {"command": "make"},
        "shell": {"command": ["bash", "-lc", "make"]},
        "write_stdin": {"session_id": 7},
    }
    others = {"Edit": {"file_path": "a.py"}, "KillShell": {"shell_id": "1"}, "str_replace_editor": {"command": "view"}}
    team.send(*(call("s", tool, arguments, call_id=tool) for tool, arguments in (shells | others).items()))
    team.send(call("s", "shell_command", None, call_id="withheld", withheld=True), plan("s", "Look", call_id="todo"))
    assert listed(client, family="shell") == sorted([*shells, "withheld"])
    assert [listed(client, family=name) for name in ("edit", "read", "plan")] == [
        ["Edit"],
        ["str_replace_editor"],
        ["todo"],
    ]


def test_every_failed_filter_and_count_takes_exactly_the_calls_that_are_marked_red(team, client):
    team.send(
        *timed(
            [
                call("s", "Bash", {"command": "pytest | tail"}, RED_TESTS, exit_code=0, call_id="piped"),
                call("s", "Bash", {"command": "./deploy"}, "No", exit_code=2, call_id="plain"),
                call("s", "BashOutput", {"bash_id": "b1"}, RED_TESTS, call_id="polled"),
                call("s", "BashOutput", {"bash_id": "b2"}, "<exit_code>2</exit_code>", call_id="exited"),
                call("s", "Bash", {"command": "pytest | tail"}, "4 passed in 1.0s", exit_code=0, call_id="green"),
                call("s", "Bash", {"command": "cat old.log"}, RED_TESTS, exit_code=0, call_id="quoted"),
            ]
        )
    )
    url = team.session("s").get_absolute_url()
    assert listed(client, outcome="failed") == ["exited", "piped", "plain", "polled"]
    assert listed(client, outcome="ok") == ["green", "quoted"]
    assert [marked_red(client.get(path)) for path in ("/audit", url, f"{url}?tab=calls&failed")] == [4, 4, 4]
    assert '<span class="failures">4 failed' in client.get(url).text
    piped = downloaded(client, outcome="failed")[-1]
    assert (piped["outcome"], piped["exit_code"], piped["check"]) == ("failed", "0", "3 failed")


@pytest.mark.parametrize(
    ("until", "found"),
    [
        ("2026-03-03T15:57", []),
        ("2026-03-03T15:58", ["15:58:40.5"]),
        ("2026-03-03T15:58:00", []),
        ("2026-03-03T15:58:40", ["15:58:40.5"]),
        ("2026-03-03T16:58+01:00", ["15:58:40.5"]),
        ("2026-03-03", ["15:58:40.5", "15:59:00"]),
    ],
)
def test_the_end_of_a_period_takes_in_the_whole_day_minute_or_second_that_it_names(team, client, until, found):
    client.cookies["todoboard_zone"] = "UTC"
    team.send(*(call("s", "Read", "x", call_id=at, at=f"2026-03-03T{at}Z") for at in ("15:58:40.5", "15:59:00")))
    assert listed(client, until=until) == found


def test_the_csv_has_commands_whole_and_with_their_lines(team, client):
    texts = ["cd build\nrm -r cache", f"echo {'long ' * 2000}&& rm -r dist", f"https://example.com/{'a' * 300}"]
    team.send(
        *timed([call("s", "Bash", {"command": texts[0]}), call("s", "shell", {"command": ["sh", "-c", texts[1]]})])
    )
    team.send(call("s", "WebFetch", {"url": texts[2]}))
    assert [row["summary"] for row in downloaded(client)] == texts[::-1]


def test_a_poll_names_its_command_and_says_when_that_is_a_guess(team, client):
    def start(command, output, **fields):
        return call("s", "exec_command", {"cmd": command}, output, **fields)

    def poll(process):
        return call("s", "write_stdin", {"session_id": process, "chars": ""}, "Broken", exit_code=1)

    events = [
        start("make first", "Process running with session ID 1"),
        start("make second", "Process running with session ID 2"),
        poll(1),
        start("make third", "Process running with session ID 1"),
        poll(1),
        start("make unnamed", "Compiling"),
        poll(3),
        start("make ended", "Done", exit_code=0),
        poll(3),
        poll(4),
    ]
    team.send(*reversed(timed(events)), call("other", "exec_command", {"cmd": "ls"}, at=ago(seconds=25)))
    named = ["↳ make first", "↳ make third", "↳ probably make unnamed", "↳ probably make unnamed", ""]
    assert [row["summary"] for row in downloaded(client, outcome="failed")] == named[::-1]
    page = client.get(team.session("s").url_at(tab="calls", failed=""))
    assert re.findall(r'class="gist">([^<]*)', page.text) == named
