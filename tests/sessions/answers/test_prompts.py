"""What can be answered, what is shown beside Allow, and that an answer serves one prompt once."""

import json
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from sessions.actions.answers import polling, settling
from sessions.answering.wire import AnswersQuery
from sessions.models import Answer, Dispatch, Listener, Policy, Prompt
from sessions.problems import Problem
from sessions.queries.verdicts import content_of, verdict_statuses
from tests.sessions.answers.agent import answer_path, has_allow, request_for, waiting_for
from tests.support.events import ago, call, message, state
from todoboard.client.remote.controls import words_of
from todoboard.client.remote.request import Answer as RemoteAnswer
from todoboard.events.holds import REASON


def test_the_first_answer_wins_and_is_served_once(agent):
    request = agent.asks()
    assert agent.press(request, decision="deny", text="Keep it").status_code == 204
    assert "web-owner answered first: denied" in agent.press(request, decision="allow").text
    assert [(each.action, each.text) for each in agent.poll(request=request).answers] == [("deny", "Keep it")]
    assert agent.poll(request=request).answers == []


def test_an_answer_never_serves_a_later_identical_prompt(agent):
    first = agent.asks()
    agent.press(first, decision="allow")
    agent.finishes()
    second = agent.asks()
    assert agent.poll(request=second).answers == []
    assert agent.press(second | {"digest": first["digest"]}, decision="allow").status_code == 422
    with pytest.raises(Problem, match="another digest"):
        agent.poll(request=first | {"digest": second["digest"]})


def test_a_prompt_that_comes_before_the_end_of_its_twin_waits_for_its_own_wait(agent):
    first = agent.asks()
    second = agent.offers(request_for())
    agent.finishes()
    assert (agent.poll(request=first).open, agent.poll(request=second).open) == (False, True)
    agent.send(*waiting_for("s"))
    assert agent.press(agent.offers(second), decision="allow").status_code == 204


def test_a_prompt_that_the_terminal_answered_cannot_be_answered(agent):
    request = agent.asks()
    agent.finishes()
    assert "Too late" in agent.press(request, decision="allow").text
    assert not Answer.objects.exists()


def test_of_two_prompts_only_the_answered_one_ends(agent):
    one, _ = agent.asks("make one"), agent.asks("make two")
    agent.press(one, decision="allow")
    agent.acknowledges(request=one)
    assert [wait.reason for wait in agent.session.waits] == ["make two"]


def test_prompts_of_one_tool_find_their_waits_by_their_arguments_in_any_order(agent):
    inputs = [{"table": "orders", "all": True}, {"table": "users", "all": True}]
    requests = [agent.offers(request_for(tool="drop", input=dict(reversed(each.items())))) for each in inputs]
    agent.send(*(state("s", "waiting", kind="permission", tool="drop", reason=f"drop {json.dumps(x)}") for x in inputs))
    for request, wait in zip(requests, agent.session.waits, strict=True):
        assert Prompt.objects.get(request_id=agent.offers(request)["id"]).wait_key == wait.key


@pytest.mark.parametrize("clock", [{"hours": 1}, {"hours": -1}])
def test_an_acknowledgement_ends_the_wait_but_not_a_later_idle_whatever_the_agents_clock(agent, clock):
    agent.send(*waiting_for("s", at=ago(**clock)))
    agent.press(request := agent.offers(request_for()), decision="allow")
    agent.acknowledges(request=request)
    assert agent.session.state == "working"
    agent.send(state("s", "idle", at=ago(**clock)))
    assert agent.session.state == "idle"


def test_a_subagents_prompt_is_answered_in_its_own_conversation(team, agent):
    agent.send(*waiting_for("s", agent="helper"))
    agent.press(request := agent.offers(request_for(), agent="helper"), decision="allow")
    agent.acknowledges(request=request)
    assert agent.session.waits == []
    assert "web-owner: allowed" in agent.page(team.session("s", "helper").get_absolute_url())


def test_without_a_listener_the_row_says_where_to_go(agent):
    request = agent.asks()
    Prompt.objects.update(held_until=timezone.now())
    board = agent.page("/")
    assert not has_allow(board)
    assert "Answer on <bdi>laptop</bdi>, in <bdi>/src/shop</bdi>" in board
    assert "no longer listening" in agent.press(request, decision="allow").text


def test_a_restart_ends_the_leases_of_the_process_before(agent):
    agent.asks()
    settling.end_leases(only_process=None)
    assert has_allow(agent.page("/"))
    settling.end_leases(only_process="the next one")
    assert not has_allow(agent.page("/"))


def test_renewing_a_poll_that_was_slow_to_begin_redraws_nothing(team, agent, django_capture_on_commit_callbacks):
    request = agent.asks()
    query = AnswersQuery.model_validate({"session": "s", "request": request, "wait": 25})
    polling.begin(polling.Poll(team.submission().key, query, arrived_at=timezone.now() - timedelta(seconds=25)))
    with django_capture_on_commit_callbacks() as announcements:
        agent.offers(request)
    assert announcements == []


def test_a_session_keeps_only_its_latest_prompts_open(agent):
    first, *_ = [agent.offers(request_for()) for _ in range(51)]
    assert agent.poll(request=first).open is False
    assert Prompt.objects.filter(is_closed=False).count() == 50


def test_every_field_and_every_invisible_character_stands_beside_allow(agent):
    command = "echo <b>\u202eok\u200b\r\x1b[2K\U000e0041\ufe0f\xa0é"
    agent.asks(command, input={"command": command, "dangerouslyDisableSandbox": True, "n\u2060ote": ["x"]})
    for page in (agent.page("/"), agent.page()):
        assert has_allow(page)
        assert all(f"[U+{code}]" in page for code in ("202E", "200B", "000D", "001B", "E0041", "FE0F", "00A0", "2060"))
        assert "echo &lt;b&gt;" in page
        assert "dangerouslyDisableSandbox: <code>true</code>" in page


def test_a_long_diff_is_allowed_only_where_all_of_it_shows(agent):
    edit = {"file_path": "a.py", "old_string": "old", "new_string": "\n".join(f"line {n}" for n in range(900))}
    agent.send(state("s", "waiting", kind="permission", tool="Edit", reason="Edit a.py"))
    agent.offers(request_for(tool="Edit", input=edit))
    board, page = agent.page("/"), agent.page()
    assert (has_allow(board), "Read it all" in board, has_allow(page)) == (False, True, True)
    assert "<del>-old\n</del>" in page
    assert page.count("<ins>") == 900


def test_the_servers_and_the_projects_redaction_apply_and_are_marked(team, agent):
    Policy.objects.create(project=team.project, patterns="acme-[0-9]+")
    request = agent.asks("deploy acme-42 --password hunter2")
    assert "hunter2" not in (stored := str(Prompt.objects.get().input))
    assert "acme-42" not in stored
    assert agent.page("/").count('<mark class="redacted">') == 2
    agent.press(request, decision="deny", text="Not acme-42")
    assert agent.poll(request=request).answers[0].text == "Not [redacted by pattern]"


@pytest.mark.parametrize(
    "fields", [{"whole": False}, {"input": None}, {"input": {"command": "rm -rf build", "stdin": "x " * 200_000}}]
)
def test_what_was_cut_or_withheld_can_only_be_denied(agent, fields):
    agent.send(state("s", "waiting", kind="permission", tool="Bash", reason="rm -rf build"))
    request = agent.offers(request_for(**fields))
    assert not has_allow(agent.page("/") + agent.page())
    assert agent.press(request, decision="allow").status_code == 422
    assert agent.press(request, decision="deny").status_code == 204


@pytest.mark.parametrize("command", ['deploy --password "a$(touch hidden)"', "deploy acme; touch hidden"])
def test_a_command_that_the_servers_redaction_could_hide_can_only_be_denied(team, agent, command):
    Policy.objects.create(project=team.project, patterns="acme.*")
    request = agent.asks(command)
    assert not has_allow(agent.page("/") + agent.page())
    assert agent.press(request, decision="allow").status_code == 422


def test_several_questions_take_options_and_free_text(agent):
    questions = [
        {"question": "Currency?", "options": ["EUR", "USD"]},
        {"question": "Checks?", "options": ["Lint", "Tests\nall"], "multiple": True},
    ]
    agent.send(state("s", "waiting", kind="question", reason="Currency? Checks?"))
    request = agent.offers(request_for(kind="question", questions=questions, actions=["answer"]))
    assert "Answer every question" in agent.press(request, decision="answer", text="GBP").text
    assert agent.press(request, decision="answer", text="GBP", **{"option-1": [2]}).status_code == 422
    assert agent.press(request, decision="allow").status_code == 422
    agent.press(request, decision="answer", text="GBP", **{"option-1": [1, 0], "text-1": "Types"})
    assert agent.poll(request=request).answers[0].choices == [["GBP"], ["Lint", "Tests\nall", "Types"]]


def proposes(agent, plan, offered=None):
    agent.send(state("s", "waiting", kind="plan", reason=plan))
    return agent.offers(request_for(kind="plan", input={"plan": offered or plan}, actions=["approve", "send_back"]))


def gives_verdict(agent, request, decision, seen=None, **fields):
    binding = {"request": request["id"], "digest": request["digest"]}
    seen = seen or content_of(agent.session).fingerprint
    return agent.post("review/verdict", decision=decision, seen=seen, **binding, **fields)


@pytest.mark.parametrize(("decision", "action"), [("approved", "approve"), ("changes_requested", "send_back")])
def test_a_verdict_also_answers_the_prompt(team, agent, decision, action):
    request = proposes(agent, "# Split it\n\nIn batches.")
    form = f"{agent.session.get_absolute_url()}/review/verdict?decision={decision}"
    assert request["digest"] in agent.page(form)
    assert "does not answer the prompt" in agent.page(form, team.reviewer)
    assert gives_verdict(agent, request, decision, text="Smaller", for_agent="on").status_code == 204
    assert [each.action for each in agent.poll(request=request).answers] == [action]
    assert verdict_statuses([agent.session])[agent.session.pk].verdict.decision == decision
    assert agent.session.comments.get().for_agent is (action == "approve")


def test_an_approval_is_of_the_plan_that_was_shown_or_of_nothing(agent):
    request = proposes(agent, "Tidy up.", offered="Drop the database.")
    assert "another plan" in gives_verdict(agent, request, "approved").text
    request = proposes(agent, "Tidy more.")
    assert "The plan changed" in gives_verdict(agent, request, "approved", seen="an earlier plan").text
    assert not Answer.objects.exists()
    assert verdict_statuses([agent.session]) == {}
    assert agent.poll(request=request).open


def test_a_working_agent_takes_messages_at_its_next_hook(agent):
    agent.send(call("s", "Read", {}))
    assert agent.post("send", text="Hello").status_code == 422
    agent.poll(later=["message", "stop"])
    assert (agent.post("send", text="Hello").status_code, agent.post("stop").status_code) == (204, 204)
    assert agent.post("stop").status_code == 422
    assert [each.action for each in agent.poll(accepts=["message"]).answers] == ["message"]
    assert [each.action for each in agent.poll(accepts=["message", "stop"]).answers] == ["stop"]
    Listener.objects.update(later_until=timezone.now())
    assert "Message…" not in agent.page("/")


def test_a_stop_never_reaches_a_later_turn(agent):
    agent.poll(later=["stop"])
    agent.post("stop")
    agent.send(state("s", "idle"), message("s", "user", "Next"))
    assert agent.poll(accepts=["stop"]).answers == []
    assert "came too late" in agent.page()


def test_a_stop_from_a_stale_page_ends_no_later_turn(agent):
    agent.poll(later=["stop"])
    [seen] = re.findall(r'name="turn" value="([^"]+)"', agent.page("/"))
    agent.send(state("s", "idle"), message("s", "user", "Next"))
    assert "That turn has ended" in agent.post("stop", turn=seen).text
    [present] = re.findall(r'name="turn" value="([^"]+)"', agent.page("/"))
    assert agent.post("stop", turn=present).status_code == 204


def test_a_message_does_not_outlast_its_authors_access(team, agent):
    agent.who = "team"
    agent.poll(later=["message"])
    assert agent.post("send", team.reviewer, text="Push it").status_code == 204
    team.reviewer.memberships.update(role="viewer")
    assert agent.poll(accepts=["message"]).answers == []
    assert "lost the right to answer" in agent.page()


def test_an_earlier_allow_is_not_shown_under_a_new_request(agent):
    agent.press(request := agent.asks(), decision="allow")
    agent.acknowledges(request=request)
    assert ": allowed" in agent.page("/")
    agent.finishes()
    agent.asks("git push")
    assert ": allowed" not in agent.page("/")


def test_a_wait_ends_when_the_agent_says_that_it_got_the_answer(agent):
    agent.press(request := agent.asks(), decision="allow")
    [answer] = agent.poll(request=request).answers
    agent.poll(ack=[{"id": answer.id, "at": (at := timezone.now() + timedelta(minutes=3))}])
    assert agent.session.wait_periods.get().ended_at == at + timedelta.resolution


def test_an_option_is_offered_with_its_description(agent):
    agent.send(state("s", "waiting", kind="question", reason="The old table?", wait_id="q"))
    questions = [
        {"question": "The old table?", "options": ["Drop", "Keep"], "descriptions": ["Loses 3 years of <data>"]}
    ]
    request = agent.offers(request_for(kind="question", actions=["answer"], questions=questions, wait_id="q"))
    for path in ("/", None, answer_path(agent.session.uid, request) + "&decision=answer"):
        assert "Loses 3 years of &lt;data&gt;" in agent.page(path)


@pytest.mark.parametrize("wrapping", ["{}", 'exec_command failed: CreateProcess {{ message: "Rejected(\\"{}\\")" }}'])
@pytest.mark.parametrize("reason", ["", "Not on main"])
def test_a_call_that_was_denied_from_the_board_is_refused_and_not_failed(agent, wrapping, reason):
    told = wrapping.format(words_of(RemoteAnswer("a1", "deny", reason, by="ana")))
    agent.send(call("s", "Bash", {"command": "pytest"}, told, is_error=True))
    assert agent.session.calls.get().outcome == "refused"


def test_delivered_is_said_only_after_the_acknowledgement(agent):
    agent.press(request := agent.asks(), decision="allow")
    agent.poll(ack=[{"id": Answer.objects.get().answer_id}])  # Not served yet.
    [answer] = agent.poll(request=request).answers
    assert "On its way" in agent.page("/")
    Dispatch.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    settling.settle_lapsed()
    assert "never acknowledged" in (board := agent.page("/"))
    assert "Delivered" not in board
    assert "Answer on" in board
    for _ in range(2):
        agent.poll(ack=[{"id": answer.id}])
    assert "Delivered" in agent.page("/")
    assert agent.session.log.filter(type="answer_settled").count() == 2


def test_an_answer_that_is_not_collected_says_why(agent):
    agent.press(withdrawn := agent.asks("make one"), decision="allow")
    agent.poll(withdraw=withdrawn["id"])
    agent.press(left := agent.asks("make two"), decision="allow")
    Dispatch.objects.update(expires_at=timezone.now())
    assert agent.poll(request=left).answers == []
    assert [each.result for each in Answer.objects.order_by("seq")] == ["too_late", "uncollected"]
    assert len(agent.session.waits) == 2


@pytest.mark.parametrize("is_offered", [True, False])
def test_a_held_agents_own_plan_prompt_shares_the_holds_row(agent, is_offered):
    plan = {"plan": "# Drop the table"}
    agent.send(
        state("s", "waiting", kind="plan", reason=REASON, hold=True, blocking=False, feed="hold", wait_id="held"),
        call("s", "ExitPlanMode", plan, None, call_id="c"),
        state("s", "waiting", kind="plan", reason=plan["plan"], call_id="c"),
    )
    if is_offered:
        agent.offers(request_for(kind="plan", tool="ExitPlanMode", input=plan, actions=["approve"], call_id="c"))

    assert len(agent.session.waits) == 2
    for page in (agent.page("/"), agent.page()):
        assert (page.count('id="ask-'), page.count(REASON)) == (1, 1)
    assert agent.page("/").count(">Read the plan<") == 1
