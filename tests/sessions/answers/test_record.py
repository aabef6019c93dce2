"""Answers in the log: on the pages, and through a rebuild, a restore and an erasure."""

from sessions.actions import erasure
from sessions.models import Answer, Project, Prompt
from sessions.projections.rebuild import rebuild
from tests.sessions.answers.agent import has_allow
from tests.sessions.archive.test_restore import empty_the_database, load
from tests.sessions.log.helpers import exported
from tests.support.events import call, message, state


def test_an_answer_shows_in_the_conversation_the_audit_and_the_log(team, agent):
    agent.press(request := agent.asks(), decision="deny", text="Keep the build")
    agent.acknowledges(request=request)
    for path in (None, "/audit/answers", "/audit"):
        page = agent.page(path, team.viewer)
        assert "web-owner: denied" in page
        assert "Delivered" in page
    assert "Keep the build" in agent.page()
    assert "denied, from the board" in agent.page(f"{agent.session.get_absolute_url()}/log")
    assert b'"deny","web-owner","Delivered"' in b"".join(
        team.client_of(team.viewer).get("/audit.csv").streaming_content
    )


def test_answers_are_in_the_document_and_the_report(team, agent):
    agent.press(request := agent.asks(), decision="deny", text="Keep *it*, @bo")
    agent.poll(ack=[{"id": agent.poll(request=request).answers[0].id, "result": "uncertain"}])
    agent.press(agent.asks("make"), decision="allow")

    denial, waiting = team.document("s")["answers"]
    assert (denial["author"], denial["action"], denial["subject"]) == ("web-owner", "deny", "rm -rf build")
    assert (denial["text"], denial["result"]) == ("Keep *it*, @bo", "uncertain")
    assert (waiting["subject"], waiting["result"]) == ("make", "on_its_way")
    report = team.reader().get(f"/api/v1/sessions/{agent.session.uid}/report.md").text
    assert "denied · `rm -rf build` · “Keep \\*it\\*" in report
    assert "**Sent, but the terminal may have answered first**" in report
    assert "@bo" not in report


def test_a_message_is_never_folded_away_with_the_work(agent):
    agent.send(state("s", "idle"))
    agent.poll(accepts=["message"], wait=25)
    agent.post("send", text="Anyone there?")
    agent.send(*(call("s", "Read", {"path": f"{n}.py"}) for n in range(20)), message("s", "user", "Next"))
    agent.send(call("s", "Read", {}))
    assert agent.page().count("Anyone there?") == 1


def test_a_rebuild_keeps_answers_and_serves_none_again(agent):
    agent.press(delivered := agent.asks("make one"), decision="allow")
    agent.acknowledges(request=delivered)
    agent.press(served := agent.asks("make two"), decision="allow")
    agent.poll(request=served)
    before = list(Answer.objects.order_by("seq").values())
    rebuild(agent.session)
    Prompt.objects.all().delete()
    assert list(Answer.objects.order_by("seq").values()) == before
    assert [wait.reason for wait in agent.session.waits] == ["make two"]
    assert (agent.poll(request=served).answers, agent.poll(request=served).open) == ([], False)


def test_erasing_a_text_takes_it_from_answers_and_prompts_but_keeps_who_answered(team, agent):
    agent.press(request := agent.asks("use quince"), decision="deny", text="Never quince")
    agent.acknowledges(request=request)
    agent.asks("eat quince")
    erasure.erase(agent.session, team.owner, text="quince")
    agent.asks("buy quince")
    assert "quince" not in agent.page() + agent.page("/") + agent.page("/audit/answers")
    assert "quince" not in str([*Prompt.objects.values(), *agent.session.log.values()])
    assert has_allow(agent.page("/"))
    erasure.erase(agent.session, team.owner, positions=[Answer.objects.get().seq])
    assert Answer.objects.values_list("author", "action", "text", "result").get() == (
        "web-owner",
        "deny",
        "",
        "delivered",
    )
    erasure.erase_session(agent.session, team.owner)
    assert not Prompt.objects.exists()


def test_a_restore_keeps_answers_and_never_serves_one_that_was_on_its_way(agent):
    agent.press(delivered := agent.asks("make one"), decision="allow")
    agent.acknowledges(request=delivered)
    agent.press(pending := agent.asks("make two"), decision="allow")
    lines = exported()
    empty_the_database()
    load(lines)
    agent.team.project = Project.objects.get(name="web")
    assert agent.poll(request=pending).answers == []
    restored = [(each.author, each.digest, each.status) for each in Answer.objects.with_progress().order_by("seq")]
    assert restored == [
        ("web-owner", delivered["digest"], "Delivered"),
        ("web-owner", pending["digest"], "Never acknowledged"),
    ]
