import pytest

from tests.agents.rig import PACKAGES, is_waiting, offers, program
from tests.agents.scripted_model import Reply, call
from tests.agents.test_review import BOTH, comments, has_heard
from tests.client.machine import plan_of
from tests.sessions.review.people import Person

EXAMPLES = PACKAGES / "@earendil-works/pi-coding-agent/examples/extensions"


@pytest.fixture
def pi(rig):
    rig.machine.env |= {"PI_OFFLINE": "1", "PI_TELEMETRY": "0", "PI_SKIP_VERSION_CHECK": "1"}
    provider = {
        "baseUrl": f"{rig.model.url}/v1",
        "api": "openai-completions",
        "apiKey": "dummy",
        "models": [{"id": "scripted"}],
    }
    rig.write(".pi/agent/models.json", {"providers": {"mock": provider}})
    for name in ("todo.ts", "question.ts"):
        rig.write(f".pi/agent/extensions/{name}", (EXAMPLES / name).read_text())
    return [program(".bin/pi"), "--provider", "mock", "--model", "scripted"]


def test_the_plan_is_live_and_the_agent_hears_back(rig, pi):
    rig.connect("pi", *BOTH)

    rig.run(
        [*pi, "-p", "Ship it"],
        offers("todo"),
        call("todo", {"action": "add", "text": "Run the tests"}),
        rig.shows(("Run the tests", "pending")),
        call("write", {"path": "slugs.py", "content": "SEPARATOR = '_'\n"}),
        comments(rig, Person(rig.project), "Mind the staging database."),
        call("edit", {"path": "slugs.py", "edits": [{"oldText": "_", "newText": "-"}]}),
        has_heard("Mind the staging database."),
        call("bash", {"command": "python3 -m unittest no_such_module"}),
        call("todo", {"action": "toggle", "id": 1}),
        Reply("All done."),
        has_heard("“Run the tests” was ticked although its last run"),
        Reply("The tests fail."),
    )

    session = rig.until(lambda session: (session["state"], session["usage"]["output"]) == ("ended", 70))
    assert (session["source"], session["repository"], session["tool_calls"]) == ("pi", "web", 5)
    assert [file["path"] for file in session["outcome"]["files"]] == ["slugs.py"]


def test_without_content_only_the_plan_is_sent(rig, pi):
    rig.connect("pi", "--no-content")

    script = (
        call("todo", {"action": "add", "text": "Read"}),
        call("bash", {"command": "echo private"}),
        Reply("private"),
    )
    rig.run([*pi, "-p", "private"], *script)

    rig.until(lambda session: (session["state"], plan_of(session)) == ("ended", [("Read", "pending")]))
    assert "private" not in rig.log()


def test_an_extensions_question_shows_as_a_wait(rig, pi):
    rig.connect("pi")
    question = call("question", {"question": "Which unit?", "options": [{"label": "Days"}, {"label": "Weeks"}]})

    with rig.terminal([*pi, "Go"], question, Reply("Days it is.")) as terminal:
        rig.until(lambda session: is_waiting(session, "question", "Which unit? (Days / Weeks)"), seconds=90)
        terminal.press_enter_until(lambda: not rig.model.script)
        rig.until(lambda session: session["state"] == "idle")
