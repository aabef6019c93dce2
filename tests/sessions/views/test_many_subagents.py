import pytest
from django.db import connection
from django.db.models.signals import post_init
from django.test.utils import CaptureQueriesContext

from sessions.actions import review
from sessions.models import AgentSession
from sessions.projections.rebuild import rebuild
from sessions.queries.cards import load_cards
from sessions.queries.spending import spending_of, total_spending_of
from tests.support.events import call, labels, message, plan, state

MODEL = "claude-sonnet-4-5"


def spends(agent, model=MODEL, tokens=1000, **fields):
    return message("s", "assistant", "", agent=agent, usage={"model": model, "input": tokens, "output": 10}, **fields)


def busy(agent):
    edit = {"file_path": f"/w/{agent}.py", "old_string": "a", "new_string": "b\nc"}
    return [
        labels("s", agent=agent, branch=f"fix-{agent}", cwd="/w"),
        plan("s", "> Run the tests", agent=agent),
        call("s", "Edit", edit, "ok", agent=agent),
        call("s", "Bash", {"command": "pytest"}, "1 failed", exit_code=1, agent=agent),
        call("s", "Bash", {"command": "git push"}, "ok", exit_code=0, agent=agent),
        plan("s", "x Run the tests", agent=agent),
        spends(agent),
        state("s", "ended", agent=agent),
    ]


def cost_of(work):
    """How many queries it makes, and how many sessions it loads."""
    loaded = []

    def count(instance, **_):
        loaded.append(instance)

    post_init.connect(count, AgentSession)
    with CaptureQueriesContext(connection) as queries:
        work()
    post_init.disconnect(count, AgentSession)
    return len(queries), len(loaded)


def test_ended_subagents_add_nothing_to_the_board_or_the_list_and_no_query_to_the_document(team):
    browser, costs = team.client_of(team.owner), []
    team.reader().get("/api/v1/sessions")  # A key's first use is recorded.
    for names in (["a0"], [f"a{n}" for n in range(1, 8)]):
        team.send(*(event for name in names for event in busy(name)), state("s", "idle"))
        board, listed = cost_of(lambda: browser.get("/")), cost_of(lambda: team.reader().get("/api/v1/sessions"))
        costs.append((board, listed, cost_of(lambda: team.document("s"))[0]))
    assert costs[0] == costs[1]
    [card] = load_cards([team.session("s").pk])
    assert (card.subagent_count, card.call_count, card.spending.tokens) == (8, 40, 8080)


def test_the_report_takes_no_query_for_a_subagent_without_a_plan(team):
    team.send(*busy("a0"))
    path, costs = f"/api/v1/sessions/{team.session('s').uid}/report.md", []
    assert "Plan of subagent" in team.reader().get(path).text
    for names in (["b"], "cdefgh"):
        team.send(*(spends(name) for name in names))
        costs.append(cost_of(lambda: team.reader().get(path))[0])
    assert costs[0] == costs[1]


def test_the_subagents_tab_is_paged(team):
    team.send(*(state("s", "ended", agent=f"a{number:03}") for number in range(103)))
    browser, url = team.client_of(team.viewer), team.session("s").get_absolute_url()

    first, last = (browser.get(url, {"tab": "subagents", "page": number}).text for number in (1, 2))

    assert [page.count('class="part subagent"') for page in (first, last)] == [100, 3]
    assert "?tab=subagents&amp;page=2" in first


def test_a_card_still_names_the_subagents_that_work_wait_or_are_stuck(team):
    failures = [call("s", "Bash", {"command": "make"}, "no", exit_code=1, agent="stuck") for _ in range(5)]
    asks = state("s", "waiting", kind="question", reason="Which?", agent="asks")
    team.send(*busy("done"), plan("s", "> Read", agent="works"), asks, *failures)
    [card] = load_cards([team.session("s").pk])
    assert [agent.agent for agent, _ in card.active_subagents] == ["works", "stuck"]
    assert [need.session.agent for need in card.needs] == ["asks", "stuck"]


def test_a_subagent_reads_the_same_inside_its_parents_document_as_alone(team):
    commit = call("s", "Bash", {"command": "git commit -m x"}, "[main abc1234] x", exit_code=0, agent="a")
    team.send(*busy("a"), commit, *busy("b"), call("s", "Read", {}, "ok", agent="planless"), plan("s", "Own"))
    review.comment(team.session("s", "b"), team.owner, "Why?")
    inside = team.document("s")["subagents"]
    assert inside == [team.reader().get(f"/api/v1/sessions/{each['id']}").json() for each in inside]
    assert all([inside[0]["outcome"]["commits"], inside[0]["findings"], inside[1]["reviews"]["comments"]])


@pytest.mark.parametrize(
    "events",
    [
        [spends("a"), spends("b", "gpt-5"), spends("a", tokens=300_000), spends(None)],
        [spends("a", feed="hook"), spends("a", tokens=5000, feed="transcript"), spends("b", "no-such-model")],
        [spends("a", None), labels("s", agent="a", model="gpt-5"), spends("b", None), labels("s", model=MODEL)],
        [labels("s", agent="a", model="gpt-5"), spends("a", None), spends("b", None)],
        [spends("a", "o3", at="2025-05-01T00:00:00Z"), spends("b", "o3", at="2025-07-01T00:00:00Z")],
    ],
    ids=["models", "feeds", "named later", "named only by a sibling", "a change of price"],
)
def test_the_summed_tokens_cost_what_each_subagents_do(team, events):
    def totals(spending):
        return spending.cost, spending.tokens, spending.is_partly_priced

    for event in events:
        team.send(event)
    expected = totals(spending_of(AgentSession.objects.order_by("pk")))
    assert expected[0]
    assert totals(total_spending_of(team.session("s"))) == expected
    rebuild(team.session("s"))
    assert totals(total_spending_of(team.session("s"))) == expected
