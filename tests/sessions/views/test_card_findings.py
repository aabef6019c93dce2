import pytest
from django.utils import timezone

from sessions.actions.review import judge_finding
from sessions.models import Finding, PlanStep, Ruling
from sessions.queries.board import Board
from sessions.queries.cards import Section
from sessions.queries.checklist import Row
from sessions.templatetags.findings import with_code
from tests.audit.story import Story
from todoboard.plans.plan import Step


def sections(team, **query):
    board = Board.of(team.viewer.pk, [team.project.pk], query).sections()
    return {section: [card.session.name for card in cards] for section, cards in board.items() if cards}


def page(team, **query):
    return team.client_of(team.viewer).get("/", query).text


def stuck(story, **fields):
    for _ in range(4):
        story.run("make <b>dns</b>", "<img src=x> refused", 2, **fields)
    return story


def test_a_card_shows_each_step_s_badge_and_counts_its_findings(team):
    team.send(*Story("bad").start().run("pytest", "3 failed in 1.0s", 1).tick().events)
    team.send(*Story("good").start().run("pytest", "43 passed in 1.0s").tick().events)
    html = page(team)
    for part in ('badge bad">3 failed<', 'badge good">43 passed<', ">1 finding<", "<b>1</b> with findings"):
        assert part in html


def test_clearing_a_disputed_step_does_not_take_it_off_the_card(team):
    team.send(*Story().start().tick().plan("> Ship").events)
    assert ">never ran<" in page(team)


def test_a_finding_that_no_step_shows_is_named_on_the_card(team):
    team.send(*Story().plan("Ship").edit().add("message", role="assistant", text="Tests pass.").end().events)
    assert ">Said it passed without running it</li>" in page(team)
    assert "Ended with open steps" not in page(team)


@pytest.mark.parametrize("agent", [None, "helper"])
def test_a_stuck_agent_needs_a_person_until_something_changes(team, agent):
    story = stuck(Story(), agent=agent)
    team.send(*story.events)
    assert sections(team) == {Section.WAITING: ["s"]}
    team.send(*story.edit(agent=agent).events)
    assert sections(team) == {Section.WORKING: ["s"]}


def test_a_session_that_ended_stuck_needs_no_one(team):
    team.send(*stuck(Story()).end().events)
    assert sections(team) == {Section.ENDED: ["s"]}


def test_markup_in_a_finding_stays_text(team):
    team.send(*stuck(Story()).events)
    assert ">make &lt;b&gt;dns&lt;/b&gt;</code> failed 4 times in a row: &lt;img src=x&gt;" in page(team)
    assert with_code("`a` and a lone ` <b>") == '<code class="unbroken">a</code> and a lone ` &lt;b&gt;'
    assert with_code(f"`{'<' * 40}`") == f"<code>{'&lt;' * 40}</code>"


@pytest.mark.parametrize(
    ("finding", "names"),
    [("any", ["dropped", "unrun"]), ("dropped_step", ["dropped"]), ("nonsense", ["dropped", "noticed", "unrun"])],
)
def test_the_board_filters_by_finding(team, finding, names):
    team.send(*Story("dropped").plan("Ship").plan().events)
    team.send(*Story("noticed").start().run("pytest").edit().tick().events)
    team.send(*Story("unrun").start().tick().events)
    assert sorted(sections(team, finding=finding)[Section.WORKING]) == names


def test_a_dismissed_finding_leaves_the_card_and_the_filter(team):
    team.send(*Story().start().tick().events)
    judge_finding(
        team.session("s"), team.reviewer, Finding.objects.get().finding_id, Ruling.Outcome.DISMISSED, "Ran in CI"
    )
    assert ("never ran<" in page(team).partition('id="sections"')[2], sections(team, finding="any")) == (False, {})


@pytest.mark.parametrize(("verdict", "look"), [("proved", "good"), ("cannot_tell", "warn"), ("contradicted", "bad")])
def test_only_a_proved_step_has_a_green_badge(verdict, look):
    step = Step(id="a", content="Run the tests", status="completed", number=1, planned_in=1, planned_at=timezone.now())
    assert Row(step, 0, [], PlanStep(verdict=verdict, badge="weakened")).badge_look == look
