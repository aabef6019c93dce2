import pytest

from sessions.actions.policy import set_patterns
from sessions.actions.review import judge_finding
from sessions.models import Finding, Notification, Webhook
from sessions.projections.rebuild import rebuild
from sessions.queries.log import versions_of
from tests.sessions.log.helpers import TRANSCRIPTS, events_of, kinds_found, verified
from tests.support.events import ago, call, message
from todoboard.events import cleaning
from todoboard.events.limits import MIB

AT = ago(hours=1)
TOKEN = "ghp_" + "a1B2" * 9


def run(output="3 failed", **fields):
    defaults = {"call_id": "c", "id": "e", "feed": "transcript", "at": AT}
    return call("s", "Bash", {"command": "npm test"}, output, **defaults | fields)


def test_another_story_raises_a_finding_and_both_are_kept(team):
    team.send(run())
    receipt = team.send(run("43 passed"), run("43 passed"), run())
    assert (receipt.accepted, receipt.duplicates) == (0, 3)
    (finding,) = team.document("s")["findings"]
    assert (finding["kind"], finding["evidence"]) == ("history_changed", ["c"])
    assert "different output for `npm test`" in finding["message"]
    (versions,) = versions_of(team.session("s"), "c")
    assert versions.parts == [("output", "3 failed", "43 passed")]
    assert verified().events == 2
    before = team.document("s")
    rebuild(team.session("s"))
    assert team.document("s") == before


def test_the_webhook_hears_of_an_agents_first_change_only(team):
    Webhook.objects.create(project=team.project, url="http://127.0.0.1/", topics=["finding"])
    team.send(run(), run(id="other", call_id="d"))
    team.send(run("43 passed"), run("43 passed", id="other", call_id="d"))
    [first] = team.document("s")["findings"]
    assert [notification.subject for notification in Notification.objects.all()] == [first["id"]]


def test_a_third_story_is_kept_under_the_same_finding(team):
    team.send(run(agent="helper"), run("43 passed", agent="helper"), run("44 passed", agent="helper"))
    assert len(versions_of(team.session("s", "helper"), "c")) == 2
    assert len(team.document("s")["subagents"][0]["findings"]) == 1


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (run(), run(input={"command": "true"})),
        (run(), {**run(), "tool": "Read"}),
        (run(exit_code=1), run(exit_code=0)),
        (run(is_error=True), run()),
        (run(), run("")),
        (run(data={"code": 1}), run(data={"code": 0})),
        (run(id=None, at=None), run("43 passed", id=None, at=None)),
        (run(feed="api"), run("43 passed", feed="api", at=ago(minutes=1))),
        (run(f"{TOKEN} 3 failed {TOKEN}"), run(f"{TOKEN} 43 passed {TOKEN}")),
        (run("x" * 2 * MIB + "3 failed"), run("x" * 2 * MIB + "43 passed")),
    ],
    ids=range(10),
)
def test_these_are_changes(team, first, later):
    team.send(first)
    team.send(later)
    assert kinds_found(team, "s") == ["history_changed"]


TRIMMED = '3 f\n[... 1,205 chars trimmed from stored history; recall_tool_result("c") returns the full output only if it was archived to a result store]'  # noqa: E501


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (run(), run("43 passed", feed="hook")),
        (run(), run("43 passed", id="another telling")),
        (run(), run("43 passed", at=ago(minutes=1))),
        (run(None), run(None, input={"command": "still being written"})),
        (run(), run(exit_code=1)),
        (run(), run("", input=None, withheld=True)),
        (run("key hunter2 ok"), run("key [redacted secret] ok")),
        (run(input={"a": 1, "b": [2]}), run(input={"b": [2], "a": 1})),
        (run(data={"code": 1, "bulk": "x"}), run(data={"code": 1})),
        (run(data={"code": 1}), run(TRIMMED)),
        (run(exit_code=1), run("<tool_output_masked>\n3 f…", exit_code=0)),
        (run(), run("[Old tool result content cleared]")),
        (run("hunter2 " + "x" * 2 * MIB), run("[redacted secret] " + "x" * 2 * MIB)),
        (run(id=None), run(None, id=None, exit_code=1)),
    ],
    ids=range(14),
)
def test_these_are_not_in_either_order(team, outsiders, one, other):
    for people, events in ((team, [one, other]), (outsiders, [other, one])):
        for event in events:
            people.send(event)
        assert kinds_found(people, "s") == []


def test_swapping_one_pattern_for_another_is_no_change(team):
    set_patterns(team.project, "acme-[0-9]+", team.owner)
    team.send(run("acme-1 and zed-2"))
    set_patterns(team.project, "zed-[0-9]+", team.owner)
    team.send(run("acme-1 and zed-2"))
    assert kinds_found(team, "s") == []
    team.send(run("acme-1 or zed-2"))
    assert kinds_found(team, "s") == ["history_changed"]


@pytest.mark.parametrize("path", TRANSCRIPTS, ids=lambda path: path.name[-20:])
def test_sending_a_transcript_again_logs_nothing(team, path):
    events = events_of(path)
    accepted = team.send(*events).accepted
    team.send(*events)
    assert verified().events == accepted


def test_the_calls_page_shows_both_versions(team):
    team.send(run(), run("<b>43 passed</b>"))
    url = f"/sessions/{team.session('s').uid}"
    page = team.client_of(team.viewer).get(f"{url}/call", {"id": "c"}, follow=True).text
    assert "3 failed" in page
    assert "&lt;b&gt;43 passed" in page


def test_a_differing_copy_gives_one_finding_that_lists_the_calls_and_no_message_twice(team):
    def copy(words):
        said = message("s", "assistant", words, id=words, feed="transcript", at="2026-01-02T03:04:05.678Z")
        return [said, *(run(words, id=f"e{number}", call_id=f"c{number}") for number in range(8))]

    team.send(*copy("3 failed"))
    team.send(*copy("43 passed"))
    for _ in ("as it arrived", "rebuilt"):
        [finding] = team.document("s")["findings"]
        assert finding["evidence"] == [f"c{number}" for number in range(8)]
        assert "7 other calls" in finding["message"]
        assert [each.seq for each in team.session("s").messages.all()] == [1]
        rebuild(team.session("s"))


def test_a_dismissal_does_not_cover_a_later_retelling(team):
    team.send(run(), run("43 passed"))
    judge_finding(team.session("s"), team.reviewer, Finding.objects.get().finding_id, "dismissed", "Known")
    rebuild(team.session("s"))
    assert not Finding.objects.raised().exists()
    team.send(run("44 passed"))
    assert Finding.objects.raised().exists()


def test_what_was_stored_before_a_redaction_rule_is_no_change_when_it_comes_again(team, monkeypatch):
    key = ["+-----BEGIN " + "PRIVATE KEY-----", "+" + "Ab1" * 9, "+-----END PRIVATE KEY-----"]
    arguments = {"command": ["login", "--token", "abc"], "password": "abc"}
    event = run("Server=db;Password=Made.up#1;\nlogin --password x1", input=arguments, data={"lines": key})
    with monkeypatch.context() as unredacted:
        unredacted.setattr(cleaning, "clean", lambda value: value)
        team.send(event)
    assert "Made.up" in team.session("s").log.get().payload
    assert (team.send(event).duplicates, kinds_found(team, "s")) == (1, [])
