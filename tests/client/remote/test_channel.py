import threading

import pytest

from tests.client.remote.board import answering, scripted_board
from tests.support.waiting import free_port
from todoboard.client.connection import Connection
from todoboard.client.remote import channel
from todoboard.client.remote.request import Question, Request
from todoboard.events.limits import MAX_TEXT_BYTES

TOKEN = "ghp_" + "a1B2" * 9


def channel_to(url, who=lambda: "me"):
    return channel.Channel(Connection(url, "key"), "s1", who=who)


def permission(command="git push", **options):
    return Request("permission", "Bash", {"command": command}, ["allow", "deny"], **options)


def test_an_answer_to_this_very_request_is_taken_and_acknowledged_only_by_the_caller():
    with scripted_board(answering("deny", text="Not yet")) as board:
        answer = (line := channel_to(board.url)).ask(permission())
        assert (answer.action, answer.text, answer.by, board.acks) == ("deny", "Not yet", "ana", [])
        line.acknowledge([answer])

    assert board.acks == [("a1", "delivered")]


@pytest.mark.parametrize(
    "fault",
    [{"request": "another"}, {"digest": "0" * 64}, {"action": "approve"}, {"action": "stop"}, {"as": "reviewer"}],
    ids=str,
)
def test_an_answer_that_fails_a_check_is_refused(fault):
    with scripted_board(answering(**{"action": "allow"} | fault)) as board:
        assert channel_to(board.url).ask(permission()) is None

    assert board.acks == [("a1", "refused")]


def test_an_answer_never_serves_a_later_request_that_is_identical():
    first = permission()

    with scripted_board(answering("allow", request=first.id, digest=first.digest)) as board:
        assert channel_to(board.url).ask(first).action == "allow"
        assert channel_to(board.url).ask(permission()) is None


def test_a_reviewer_counts_for_a_team():
    with scripted_board(answering("allow", **{"as": "reviewer"})) as board:
        assert channel_to(board.url, lambda: "team").ask(permission()).action == "allow"


def test_turning_it_off_takes_effect_during_a_wait():
    setting = ["me"]

    with scripted_board(lambda body: setting.clear() or answering("allow")(body)) as board:
        assert channel_to(board.url, lambda: next(iter(setting), None)).ask(permission()) is None


def test_while_it_is_off_no_request_leaves():
    with scripted_board(answering("allow")) as board:
        assert channel_to(board.url, lambda: None).ask(permission()) is None

    assert [body for body in board.bodies if "request" in body] == []


@pytest.mark.parametrize(
    ("command", "content"), [("x" * (MAX_TEXT_BYTES + 1), True), ("ls", False)], ids=["cut", "kept"]
)
def test_what_was_cut_or_withheld_can_only_be_refused(command, content):
    with scripted_board(answering("allow")) as board:
        assert channel_to(board.url).ask(permission(command, content=content)) is None

    sent = board.bodies[0]["request"]
    assert (sent["whole"], sent["actions"], sent["input"] is not None) == (False, ["deny"], content)


def test_secrets_are_redacted_and_a_chosen_option_gets_its_own_words_back():
    questions = [Question("Which?", [f"Use {TOKEN}", "None"]), Question("Why?")]

    def reply(body):
        return answering("answer", choices=[body["request"]["questions"][0]["options"][:1], []], text="So")(body)

    with scripted_board(reply) as board:
        answer = channel_to(board.url).ask(
            Request("question", "Ask", {"token": TOKEN}, ["answer"], questions=questions)
        )

    assert answer.choices == [[f"Use {TOKEN}"], ["So"]]
    assert TOKEN not in str(board.bodies)


@pytest.mark.parametrize(
    "reply", [(403, {}), (503, {}), (307, {}), b"<html>", b"[]", {"answers": [7, {"id": 1}], "open": False}], ids=str
)
def test_a_server_that_refuses_or_makes_no_sense_decides_nothing(reply):
    with scripted_board(lambda body: reply) as board:
        assert channel_to(board.url).ask(permission()) is None


def test_a_server_that_is_away_or_slow_decides_nothing(monkeypatch):
    monkeypatch.setattr(channel, "PATIENT_SECONDS", 0.1)
    released = threading.Event()

    assert channel_to(f"http://127.0.0.1:{free_port()}").ask(permission()) is None
    with scripted_board(lambda body: released.wait() and answering("allow")(body)) as board:
        assert channel_to(board.url).ask(permission()) is None
        released.set()


def test_a_prompt_that_ends_in_mid_poll_is_withdrawn():
    over, released, request = threading.Event(), threading.Event(), permission()

    def reply(body):
        if body["wait"]:
            over.set()
            released.wait()
        return {}

    with scripted_board(reply) as board:
        assert channel_to(board.url).ask(request, is_over=over.is_set) is None
        released.set()

    assert board.withdrawn == [request.id]


def test_an_answer_that_comes_after_the_terminals_is_too_late():
    over = threading.Event()

    with scripted_board(lambda body: over.set() or answering("allow")(body)) as board:
        assert channel_to(board.url).ask(permission(), is_over=over.is_set) is None

    assert ("a1", "delivered") not in board.acks


def test_a_hidden_prompt_waits_only_while_its_person_is_away(monkeypatch):
    monkeypatch.setattr(channel, "HIDDEN_SECONDS", 0.001)
    away, request = [False, True, True, True], permission(hides_prompt=True)

    with scripted_board(lambda body: {"away": away.pop()}) as board:
        assert channel_to(board.url).ask(request) is None

    assert (away, board.withdrawn) == ([], [request.id])
