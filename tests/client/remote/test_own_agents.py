"""Answering a `Reporter` and a lovia agent, on a real server."""

import asyncio
import html
import re
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from lovia import Agent, RunCancelled, Runner, tool
from lovia.testing import ScriptedProvider, call, text
from lovia.tools import HumanChannel, ask_human

from tests.client.remote.board import answering, scripted_board
from tests.sessions.review.people import Person
from tests.support.waiting import eventually, free_port
from todoboard.client import settings
from todoboard.client.lovia import BoardPlugin
from todoboard.client.remote import line
from todoboard.client.reporter import Reporter

pytestmark = pytest.mark.usefixtures("machine")


class Owner(Person):
    def finds(self, name, pattern):
        return eventually(lambda: re.search(pattern, self.page(name)), 30)

    def presses(self, name, **fields):
        self._post(name, r'action="([^"]*/answer\?[^"]*)"', fields)

    def sends(self, name, words):
        self._post(name, r'href="([^"]*/send)"', {"text": words})

    def stops(self, name):
        self._post(name, r'action="([^"]*/stop)"', {})

    def sees_delivered(self, name, times=1):
        eventually(lambda: results(self.project, name) == ["delivered"] * times, 30)

    def _post(self, name, pattern, fields):
        path = html.unescape(self.finds(name, pattern)[1])
        token = self.finds(name, r'name="csrfmiddlewaretoken" value="(\w+)"')[1]
        answer = self.http.post(path, data={"csrfmiddlewaretoken": token, **fields})
        assert answer.status_code == 302, answer.text


def results(project, name):
    exported = project.server.output_of("export", project.session(name)["id"])
    return re.findall(r'result\\?": ?\\?"(\w+)', exported)


@pytest.fixture(scope="module")
def ana(project):
    return Owner(project, "owner")


@pytest.fixture
def name():
    return uuid.uuid4().hex


@pytest.fixture
def board(project, name):
    return Reporter(name, url=project.server.url, key=project.write_key, remote="me")


@pytest.fixture
def meanwhile():
    with ThreadPoolExecutor() as pool:
        yield pool.submit


def test_a_reporter_gets_a_permission_a_refusal_an_answer_and_a_verdict(project, board, name, ana, meanwhile):
    def asks(method, *arguments, **options):
        eventually(lambda: board.flush() and not project.session(name)["waits"])
        return meanwhile(method, *arguments, timeout=60, **options)

    asked = asks(board.ask_permission, "bash", {"command": "git push"})
    ana.presses(name, decision="allow")
    assert (bool(asked.result()), asked.result().by) == (True, ana.name)

    asked = asks(board.ask_permission, "bash", {"command": "git push"})
    ana.presses(name, decision="deny", text="Not on a Friday")
    assert (bool(asked.result()), asked.result().text) == (False, "Not on a Friday")

    asked = asks(board.ask, "Which checks?", ["Lint", "Tests"], multiple=True)
    ana.presses(name, decision="answer", **{"option-0": [0, 1]})
    assert (asked.result().text, asked.result().choices) == ("Lint, Tests", ("Lint", "Tests"))

    asked = asks(board.ask_approval, "# Split the table")
    ana.finds(name, "Approve…")
    ana.approve(name)
    assert asked.result().action == "approve"
    ana.sees_delivered(name, times=4)


def test_a_reporter_receives_messages_and_stops_once(board, name, ana, meanwhile):
    board.message("user", "Go")
    waiting = meanwhile(board.receive, 60)
    ana.sends(name, "Mind the cache")
    assert [(reply.action, reply.text) for reply in waiting.result()] == [("message", "Mind the cache")]
    ana.stops(name)
    assert [reply.action for reply in board.receive()] == ["stop"]
    assert board.receive() == []


def test_an_answer_in_the_terminal_takes_the_prompt_off_the_board(project, board, name, ana, meanwhile):
    asked = meanwhile(board.ask_permission, "bash", {"command": "ls"}, cancel=(answered := threading.Event()))
    ana.finds(name, ">Allow<")
    answered.set()
    assert asked.result() is None
    assert ">Allow<" not in ana.page(name)
    eventually(lambda: project.session(name)["state"] == "working")


def test_it_is_off_unless_the_program_turns_it_on():
    with scripted_board(answering("allow")) as server:
        board = Reporter(url=server.url, key="key")
        assert (board.ask_permission("bash", "ls"), board.receive(), server.bodies) == (None, [], [])
    with pytest.raises(ValueError, match='"me", "team" or None'):
        Reporter(remote=True)


@pytest.mark.parametrize("forgery", [{"digest": "0" * 64}, {"request": "earlier"}, {"as": "reviewer"}])
def test_an_allow_that_fails_a_check_is_refused(forgery):
    with scripted_board(answering("allow", **forgery)) as server:
        assert Reporter(url=server.url, key="key", remote="me").ask_permission("bash", "ls") is None
        assert server.acks == [("a1", "refused")]


def test_what_is_withheld_is_not_sent_and_cannot_be_allowed():
    settings.save({"content": False})
    with scripted_board(answering("allow")) as server:
        assert Reporter(url=server.url, key="key", remote="me").ask_permission("bash", "private") is None
        assert "private" not in str(server.bodies)


def test_a_prompt_outlasts_a_restart_of_the_server_but_not_its_death(monkeypatch):
    replies = iter([{}, (503, {}), {}])
    with scripted_board(lambda body: next(replies, None) or ({} if len(server.bodies) < 4 else allow(body))) as server:
        allow = answering("allow")
        assert Reporter(url=server.url, key="key", remote="me").ask_permission("bash", "ls")
    monkeypatch.setattr(line, "RESTART_SECONDS", 0.1)
    with scripted_board(lambda body: (503, {}) if body["wait"] or server.bodies[1:] else {}) as server:
        assert Reporter(url=server.url, key="key", remote="me").ask_permission("bash", "ls") is None


class Fixer:
    def __init__(self, url, key, name):
        self.deployed, self.name = [], name
        self.questions = HumanChannel()
        self.plugin = BoardPlugin(url, key, remote="me", questions=self.questions)

    async def run(self, *script, handler=None, person=lambda: None):
        """What the model was last sent."""

        @tool(needs_approval=True)
        def deploy(target: str) -> str:
            """Deploy."""
            self.deployed.append(target)
            return "Deployed."

        model = ScriptedProvider([*script, text("Done.")])
        tools = [deploy, ask_human(self.questions)]
        agent = Agent(name="a", model=model, tools=tools, plugins=[self.plugin], approval_handler=handler)
        await asyncio.gather(Runner.run(agent, "Go", session_id=self.name), asyncio.to_thread(person))
        return str(model.calls[-1])


@pytest.fixture
def fixer(project, name):
    return Fixer(project.server.url, project.write_key, name)


async def test_lovia_is_allowed_denied_answered_and_sent_a_message(fixer, name, ana):
    def person():
        ana.presses(name, decision="allow")
        ana.finds(name, r"(?s)production.*>Allow<")
        ana.sends(name, "Mind the cache")
        ana.presses(name, decision="deny", text="Not on a Friday")
        ana.finds(name, ">EUR<")
        ana.presses(name, decision="answer", text="Yen")

    question = call("ask_human", {"question": "Currency?", "options": [{"label": "GBP"}, {"label": "EUR"}]})
    script = call("deploy", {"target": "staging"}), call("deploy", {"target": "production"}), question
    heard = await fixer.run(*script, person=person)
    assert fixer.deployed == ["staging"]
    assert [heard.count(words) for words in ("Not on a Friday", "Mind the cache", "Yen")] == [1, 1, 1]
    ana.sees_delivered(name, times=4)


@pytest.mark.parametrize("step", [call("deploy", {"target": "x"}), call("ask_human", {"question": "Why?"})])
async def test_lovia_is_stopped_while_it_waits(fixer, name, ana, step):
    with pytest.raises(RunCancelled, match="stopped this turn"):
        await fixer.run(step, person=lambda: (ana.finds(name, r"/answer\?"), ana.stops(name)))
    assert fixer.deployed == []
    ana.sees_delivered(name)


async def test_whichever_of_lovias_handler_and_the_board_decides_first_wins(fixer, name, ana):
    async def refuses_once_it_is_offered(call, ctx):
        await asyncio.to_thread(ana.finds, name, ">Allow<")
        return False

    async def never_decides(call, ctx):
        await asyncio.Event().wait()

    await fixer.run(call("deploy", {"target": "first"}), handler=refuses_once_it_is_offered)
    assert ">Allow<" not in ana.page(name)
    await fixer.run(call("deploy", {"target": "second"}), handler=lambda call, ctx: True)
    await fixer.run(
        call("deploy", {"target": "third"}), handler=never_decides, person=lambda: ana.presses(name, decision="allow")
    )
    assert fixer.deployed == ["second", "third"]


async def test_with_the_server_away_lovias_handler_decides_or_else_nothing_is_allowed(name):
    async def allows(call, ctx):
        await asyncio.sleep(0.2)
        return True

    fixer = Fixer(f"http://127.0.0.1:{free_port()}", "key", name)
    assert "was not approved" in await fixer.run(call("deploy", {"target": "first"}))
    await fixer.run(call("deploy", {"target": "second"}), handler=allows)
    assert fixer.deployed == ["second"]


async def test_a_message_that_lovia_has_no_turn_left_to_read_is_not_called_delivered(name):
    class Slow(ScriptedProvider):
        async def stream(self, *arguments, **options):
            last_turn.set()
            await asyncio.to_thread(eventually, lambda: len(server.bodies) > 1)
            async for delta in super().stream(*arguments, **options):
                yield delta

    last_turn = threading.Event()
    with scripted_board(lambda body: last_turn.wait() and answering("message", text="Hi")(body)) as server:
        agent = Agent(name="a", model=Slow([text("Done.")]), plugins=[BoardPlugin(server.url, "key", remote="me")])
        await Runner.run(agent, "Go")
        assert server.acks == [("a1", "too_late")]
