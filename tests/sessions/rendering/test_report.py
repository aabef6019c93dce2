import re

from markdown_it import MarkdownIt

from sessions.actions import review
from tests.support.events import call, labels, plan, state
from tests.support.stories import login_fix, timed
from todoboard.plans.content import PlanContent


def report(team):
    return team.client_of(team.viewer).get(team.session("s").get_absolute_url() + "/report.md").text


def test_the_report_has_the_plan_the_evidence_the_findings_and_the_head_hash(team):
    team.send(*login_fix("s"))
    text, session = report(team), team.session("s")
    assert "3 of 4 steps ticked." in text
    assert "- [ ] ~~Write a rollback migration~~ · **dropped**" in text
    assert "- [x] Fix the redirect · worked on · 3 calls · 50 s\n  - Changed `views.py`" in text
    assert f"- Ran `pytest -q`: [3 failed](<http://testserver{session.url_at(call='tested')}>)" in text
    assert "- **Ticked after a failing run.** " in text
    assert f"29 events: `{session.head}`" in text


def test_the_report_has_the_verdict_and_open_comments(team):
    team.send(*login_fix("s"))
    session = team.session("s")
    review.comment(session, team.reviewer, "We need this one.", step_id=session.plan.steps[2].id)
    review.judge_plan(session, team.reviewer, "approved", seen=PlanContent.of(session.plan).fingerprint)
    assert "- **Approved by web-reviewer**." in report(team)
    assert "- web-reviewer, on “Write a rollback migration”: We need this one." in report(team)


def test_an_agents_words_cannot_add_markup_or_mention_anyone(team):
    words = "<i>a</i> ![b](http://example.com) `c ~~d~~ @someone closes #12\n\n# Approved"
    edit = call("s", "Write", {"file_path": "``a` <i>\n# b", "content": "x"})
    team.send(labels("s", title=words, branch=words), plan("s", f"> {words}", "1. Other"), edit, plan("s", "Fresh"))
    html = MarkdownIt("commonmark").enable("strikethrough").render(report(team))
    assert set(re.findall(r"<(\w+)", html)) == {"h2", "h3", "p", "ul", "li", "s", "strong", "code", "a"}
    assert not re.search(r"@someone|#12|://example", html)
    assert "&lt;i&gt;a&lt;/i&gt; ![b]" in html


def test_a_finding_of_a_subagent_with_no_plan_is_reported(team):
    failing = ("s", "Bash", {"command": "make deploy"}, "No such host")
    team.send(*(call(*failing, exit_code=2, agent="helper") for _ in range(6)))
    assert "`make deploy`" in report(team).partition("### Findings")[2]


def test_the_outcome_leads_and_a_read_key_gets_the_same_report(team):
    team.send(*login_fix("s"))
    text = team.reader().get(f"/api/v1/sessions/{team.session('s').uid}/report.md").text
    assert text.splitlines()[2] == "**Failing.** The last run of the tests failed. `pytest -q`: 3 failed."
    assert text == report(team)


def test_steps_that_were_ticked_and_then_deleted_count_as_on_the_page(team):
    team.send(plan("s", "x Add a cache", "x Warm it", "x Profile"), plan("s", "x Profile", "x Revert all", "> Explain"))
    text = report(team)
    assert "2 of 3" in team.client_of(team.viewer).get(team.session("s").get_absolute_url()).text
    assert "2 of 3 steps ticked." in text
    assert "2 earlier steps, since taken off the list:\n\n- Add a cache · was ticked" in text
    assert text.count("[x]") == 2


def test_a_steps_time_leaves_out_a_wait_as_on_the_page(team):
    events = [
        plan("s", "> Ask"),
        call("s", "Read", {}),
        state("s", "waiting"),
        call("s", "Read", {}),
        plan("s", "x Ask"),
    ]
    team.send(*timed(events, seconds=60))
    assert "- [x] Ask · worked on · 2 calls · 2 min" in report(team)
    assert "<span>2 min</span>" in team.client_of(team.viewer).get(team.session("s").get_absolute_url()).text
