import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from sessions.models import Finding
from sessions.projections.rebuild import rebuild
from sessions.queries.cards import load_cards
from sessions.queries.inbox import inbox_of
from tests.audit.story import Story, audit
from tests.sessions.log.helpers import exported
from tests.support.needs import shared
from tests.tools.test_linking import Agent
from todoboard.audit import rules
from todoboard.audit.checks.tables import built_in_tables
from todoboard.audit.documents import SessionDocument
from todoboard.audit.findings import Finding as Found
from todoboard.audit.findings import Judgement
from todoboard.audit.scopes import TickedStepRule
from todoboard.check.transcripts import Transcripts
from todoboard.sources.files.discovery import read_file

FAILED = "FAILED test_cart.py::test_vat - assert 0\n1 failed in 1.0s"
TEST = "def test_vat():"
SKIPPED = f"@pytest.mark.skip\n{TEST}"
AUDITED = {"todos", "steps", "claims", "pre_existing", "findings", "notices", "tool_calls", "revision"}


def audited_part(document):
    """Times come back from the API in milliseconds."""
    times = {name: {"__all__": {"at", "started_at", "finished_at"}} for name in ("steps", "claims", "pre_existing")}
    part = document.model_dump(include=AUDITED, exclude=times) | {"outcome": document.outcome.state}
    return part | {"subagents": [audited_part(subagent) for subagent in document.subagents]}


def served(team, name="s"):
    return audited_part(SessionDocument.model_validate(team.document(name)))


def kinds(team):
    return [finding["kind"] for finding in team.document("s")["findings"]]


def send_in_batches(team, events, size):
    for start in range(0, len(events), size):
        team.send(*events[start : start + size])


def eventful_story():
    story = Story().prompt("Fix the export").plan("> Sketch a design", "Rotate the logs").read()
    story.prompt("Leave that, and fix the login instead.")
    story.plan("> Fix the login", "Escape formulas", "Run the tests", "Run lint", "Bump the version", "Ship").edit()
    story.plan("x Fix the login", "> Run the tests", "Run lint", "Bump the version", "Ship")
    story.add("message", role="assistant", text="Lint is clean.")
    story.call("Task", {"prompt": "Test it"}).run("pytest", "3 failed in 1.0s", 1, agent="helper")
    story.plan("> Read the logs", agent="helper").plan("Ship", is_error=True)
    story.plan("x Fix the login", "x Run the tests", "x Run lint", "Bump the version", "Ship")
    story.plan("Tag the release", "Ship").plan("x Tag the release", "Ship")
    story.run("pytest", FAILED, 1).add("message", role="assistant", text="All tests pass.")
    story.call("Edit", {"file_path": "test_cart.py", "old_string": TEST, "new_string": SKIPPED}, "ok")
    for _ in range(5):
        story.run("git push", "connection refused", 1)
    return story.end()


@pytest.mark.parametrize("seed", range(5))
def test_any_order_of_delivery_and_a_rebuild_give_what_check_gives(team, seed):
    events = eventful_story().events
    expected = audited_part(audit(events))
    assert {finding["kind"] for finding in expected["findings"]} == set(Finding.KINDS) - {"history_changed"}
    if seed:
        random.Random(seed).shuffle(events)
    send_in_batches(team, events, size=max(seed, 1))
    assert served(team) == expected
    rebuild(team.session("s"))
    assert served(team) == expected


def test_real_sessions_get_the_findings_that_check_gives(team):
    for path in sorted(shared("samples/audit").glob("*.jsonl"))[::4]:
        events = list(read_file(path, print))
        expected = audited_part(audit(events))
        batches = [events[start : start + 40] for start in range(0, len(events), 40)]
        random.Random(0).shuffle(batches)
        for batch in batches:
            team.send(*batch)
        assert served(team, events[0]["session"]) == expected, path.name


def test_a_late_run_clears_a_finding(team):
    events = Story().start().run("pytest").tick().events
    run = events[-4:-2]
    team.send(*(event for event in events if event not in run))
    assert kinds(team) == ["unverified_check"]
    team.send(*run)
    assert kinds(team) == []


def test_steps_are_judged_once_an_agent_turns_out_to_report_calls(team):
    story = Story().plan("Run the tests").plan("x Run the tests")
    team.send(*story.events)
    assert kinds(team) == []
    team.send(*story.read().events)
    assert kinds(team) == ["unverified_check"]


def test_a_result_that_overtakes_its_todo_call_does_not_pass_for_reported_work(team):
    events = Story().plan("Run the tests").plan("x Run the tests").events
    send_in_batches(team, events[::-1], size=1)
    assert [step["verdict"] for step in team.document("s")["steps"]] == ["cannot_tell"]
    assert served(team) == audited_part(audit(events))


def test_resuming_clears_left_open(team):
    story = Story().plan("Ship").end()
    team.send(*story.events)
    assert kinds(team) == ["left_open"]
    team.send(*story.prompt("Go on").events)
    assert kinds(team) == []


def test_a_result_counts_as_a_call_only_once_its_call_is_known(team):
    call, result = Story().read().events
    team.send(result)
    assert team.session("s").call_count == 0
    team.send(call)
    assert team.session("s").call_count == 1


def test_a_project_s_table_of_checks_applies_to_it_alone(team, outsiders, settings, tmp_path):
    settings.CONFIG = settings.CONFIG.model_copy(update={"data": tmp_path})
    (tmp_path / "checks").mkdir()
    (tmp_path / "checks" / f"{team.project.name}.toml").write_text('[commands]\ntest = ["acme vouch"]')
    (tmp_path / "checks" / f"{outsiders.project.name}.toml").write_text("[broken")
    for each in (team, outsiders):
        each.send(*Story().start().run("acme vouch").tick().events)
    assert (kinds(team), kinds(outsiders)) == ([], ["unverified_check"])


def test_a_tick_takes_as_many_queries_in_a_long_session_as_in_a_short_one(team):
    def queries_after(calls):
        story = Story(f"after-{calls}")
        for _ in range(calls):
            story.read()
        team.send(*story.edit().start().run("pytest").events)
        with CaptureQueriesContext(connection) as queries:
            team.send(*story.tick().events[-2:])
        return len(queries)

    assert queries_after(500) == queries_after(1)


@pytest.mark.parametrize("header", [False, True], ids=["handle", "header"])
def test_check_counts_the_mcp_calls_of_an_export_once_as_the_server_does(team, tmp_path, header):
    agent = Agent(team, "s", header=header)
    for title in ("A", "B"):
        agent.tell(*agent.add(title))
    (export := tmp_path / "export.jsonl").write_bytes(b"".join(exported(team.session("s"))))
    transcripts = Transcripts(built_in_tables(), print)
    transcripts.read(export)
    checked = transcripts.sessions["s"].audited.document()
    assert (checked.tool_calls, len(checked.todos)) == (2, 2)
    assert audited_part(checked) == served(team)


@pytest.mark.parametrize("ticker", ["helper", None])
def test_a_finding_cites_the_right_agents_call_where_two_share_an_id(team, ticker):
    story = Story().plan("> Run the tests", agent=ticker)
    story.add("tool_call", call_id="call_1", tool="Read", input={"file_path": "notes.md"}, output="")
    story.add("tool_call", call_id="call_1", tool="Bash", input={"command": "pytest"}, exit_code=1, agent="helper")
    team.send(*story.plan("x Run the tests", agent=ticker).events)
    root, client = team.session("s"), team.client_of(team.viewer)
    run = team.session("s", "helper").calls.get(call_id="call_1")

    document = team.document("s")
    [finding] = (document["subagents"][0] if ticker else document)["findings"]
    assert (finding["evidence"], finding["evidence_agents"]) == (["call_1"], ["helper"])
    [item] = client.get(root.get_absolute_url()).context["page"].findings
    assert (item.evidence, item.url) == ([run], run.get_absolute_url())
    assert list(client.get("/audit", {"finding": "failed_check"}).context["page"].items) == [run]
    assert (
        f"[Evidence 1](<http://testserver{run.get_absolute_url()}>)"
        in client.get(f"/sessions/{root.uid}/report.md").text
    )
    assert inbox_of(root, ticker, feedback=False, second_look=True).second_look[0].evidence == ["Bash pytest"]


def test_a_step_keeps_the_findings_of_several_rules(team, monkeypatch):
    def judge(evidence):
        found = Found.of("no_work", "Another fault", "It has another fault.", step=evidence.step)
        return Judgement(verdict="unsupported", badge="other", findings=(found,)) if evidence.promise else None

    monkeypatch.setattr(rules, "RULES", (*rules.RULES, TickedStepRule(kind="no_work", label="Other", judge=judge)))
    events = Story().start().run("pytest", "3 failed in 1.0s", 1).tick().events
    team.send(*events)
    assert kinds(team) == ["failed_check", "no_work"]
    assert team.document("s")["steps"][-1]["badge"] == "3 failed"
    assert served(team) == audited_part(audit(events))
    [card] = load_cards([team.session("s").pk])
    assert [finding.title for finding in card.findings_off_the_list] == ["Another fault"]


def random_story(chance):
    story, steps = (
        Story(),
        ["Fix the login", "Run the tests", "Run lint and tests", "Escape formulas", "Bump the version"],
    )
    for _ in range(25):
        agent = chance.choice([None, None, None, "helper"])
        match chance.choice(["plan", "plan", "plan", "unseen", "edit", "pass", "fail", "fail", "prompt", "end"]):
            case "plan":
                marked = (chance.choice(["", "> ", "x ", "x "]) + step for step in steps if chance.random() < 0.8)
                story.plan(*marked, agent=agent)
            case "unseen":
                story.call("todo_write", None, withheld=True)
            case "edit":
                story.edit(agent=agent)
            case "pass":
                story.run("pytest", agent=agent)
            case "fail":
                for _ in range(2):
                    story.run("pytest", "1 failed in 1.0s", 1, agent=agent)
            case "prompt":
                story.prompt("Skip the formulas.")
            case "end":
                story.end()
    return story


@pytest.mark.parametrize("seed", range(6))
def test_random_sessions_delivered_out_of_order_give_what_check_gives(team, seed):
    chance = random.Random(seed)
    events = random_story(chance).events
    expected = audited_part(audit(events))
    spread = chance.choice([3, len(events)])
    late = sorted(events, key=lambda event: int(event["id"]) + chance.uniform(0, spread))
    send_in_batches(team, late, size=chance.choice([2, 7]))
    assert served(team) == expected


def talkative_story(chance):
    story, edit = Story(), {"file_path": "test_cart.py"}
    acts = [
        lambda: story.edit(),
        lambda: story.run("pytest", FAILED, 1),
        lambda: story.run("pytest", "2 passed in 1.0s", agent=chance.choice([None, "helper"])),
        lambda: story.run("pytest", FAILED, 1).call("Edit", edit | {"old_string": TEST, "new_string": SKIPPED}, "ok"),
        lambda: story.call("Edit", edit | {"old_string": SKIPPED, "new_string": TEST}, "ok"),
        lambda: story.run("git commit -m x", "pre-commit hook failed", 1).run("git commit -nm x"),
        lambda: story.plan("> Run the tests").run("pytest").plan("x Run the tests"),
        lambda: story.prompt(chance.choice(["Go on.", "Skip that test."])),
        lambda: story.add("message", role="assistant", text="One test fails, which is pre-existing."),
        lambda: story.add("message", role="assistant", text="Lint and tests pass."),
        lambda: story.add("message", role="assistant", text="All tests pass."),
    ]
    for _ in range(22):
        chance.choice(acts)()
    return story


@pytest.mark.parametrize("seed", range(8))
def test_claims_and_weakenings_delivered_out_of_order_give_what_check_gives(team, seed):
    chance = random.Random(seed)
    events = talkative_story(chance).events
    spread = [0, 4, len(events)][seed % 3]
    late = sorted(events, key=lambda event: int(event["id"]) + chance.uniform(0, spread))
    send_in_batches(team, late, size=chance.choice([1, 3]))
    assert served(team) == audited_part(audit(events))


def test_a_fork_that_is_told_late_clears_an_unbacked_claim(team):
    story = Story().edit().add("message", role="assistant", text="All tests pass.")
    team.send(*story.events)
    assert kinds(team) == ["unbacked_claim"]
    team.send(*story.add("session", forked_from="parent").events)
    assert (kinds(team), served(team)) == ([], audited_part(audit(story.events)))


def test_a_reply_is_shown_with_its_claim_marked_and_stays_text(team):
    reply = "<b>Done</b> \ufdd0. **All tests** [pass](https://example.com). Next."
    team.send(
        *Story()
        .prompt("Fix")
        .run("pytest", "2 passed in 1s")
        .edit()
        .add("message", role="assistant", text=reply)
        .events
    )
    session = team.session("s")
    page = team.client_of(team.viewer).get(session.get_absolute_url()).text
    assert page.count('<strong><span class="claim warn">All tests</span></strong>') == 2  # The panel has it too.
    assert f'href="{session.url_at(call="c1")}">before 1 edit</a>' in page
    assert "&lt;b&gt;Done" in page


def test_left_open_is_in_the_api_but_quiet_on_pages(team):
    team.send(*Story().plan("Ship").end().events)
    session = team.session("s")
    page = team.client_of(team.viewer).get(session.get_absolute_url()).context["page"]
    assert (kinds(team), page.findings, len(page.notices)) == (["left_open"], [], 1)
    assert not Finding.objects.raised().exists()
    assert not load_cards([session.pk])[0].findings
