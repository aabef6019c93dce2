"""The real hook and server, with an agent's payloads. tests/agents has the same with the real agents."""

import html
import json
import re
import shlex
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack

import pytest

from tests.client.machine import is_free, scratch_machine
from tests.client.remote.board import answering, scripted_board
from tests.sessions.review.people import Person
from tests.support.processes import TODOBOARD
from tests.support.waiting import eventually
from todoboard.client import processes

PUSH = {"tool_name": "Bash", "tool_input": {"command": "git push"}}
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")


class Agent:
    """Runs hooks as an agent would. For Claude Code it also keeps the record of a process in a terminal."""

    def __init__(self, machine, cleanup, name="claude-code"):
        self.machine, self.cleanup, self.name = machine, cleanup, name
        self.session = uuid.uuid4().hex
        self.env = machine.env | {"CLAUDE_PID": self.session, "CLAUDE_CODE_ENTRYPOINT": "cli"}
        self.allow("me")
        self.shows("busy")

    def allow(self, who, **settings):
        saved = {"version": 1, "remote": {self.name: who}, **settings}
        _replace(self.machine.state / "settings.json", saved)

    def shows(self, status):
        record = {"sessionId": self.session, "kind": "interactive", "entrypoint": "cli", "status": status}
        path = self.machine.home / f".claude/sessions/{self.session}.json"
        _replace(path, record | {"statusUpdatedAt": time.time_ns() // 10**6})

    def payload(self, event, **fields):
        return json.dumps({"session_id": self.session, "cwd": "/src/shop", "hook_event_name": event, **fields})

    def start(self, event, *options, command=None, **fields):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = command or [TODOBOARD, "hook", self.name, *options]
        process = subprocess.Popen(command, env=self.env, cwd=self.machine.home, text=True, **pipes)
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.kill)
        with process.stdin:
            process.stdin.write(self.payload(event, **fields))
        return process

    def hook(self, event, **fields):
        return output_of(self.start(event, **fields))

    def asks(self, **call):
        self.hook("PreToolUse", tool_use_id=uuid.uuid4().hex, **(call or PUSH))
        self.shows("waiting")
        return self.start("PermissionRequest", **(call or PUSH))

    def has_listener(self):
        for path in self.machine.state.glob("spool-v1/*/listeners/*"):
            with ExitStack() as stack:
                try:
                    if not is_free(stack.enter_context(path.open())):
                        return True
                except FileNotFoundError:
                    continue
        return False


def _replace(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    (draft := path.with_suffix(".draft")).write_text(json.dumps(contents))
    draft.replace(path)


def output_of(hook):
    assert (hook.wait(60), hook.stderr.read()) == (0, "")
    return json.loads(hook.stdout.read() or "null")


def decision_of(hook):
    return output_of(hook)["hookSpecificOutput"]["decision"]


class Owner(Person):
    def press(self, agent, route, **fields):
        """Post to the address of a button, once the session's page has it."""
        pattern = re.compile(rf'"(/sessions/[\w-]+/{route}\b[^"]*)"')
        path = html.unescape(eventually(lambda: pattern.search(self.page(agent.session)), seconds=60)[1])
        fields["csrfmiddlewaretoken"] = re.search(r'csrfmiddlewaretoken" value="(\w+)', self.page(agent.session))[1]
        assert self.http.post(path, data=fields).status_code == 302

    def sees(self, agent, words):
        eventually(lambda: words in self.page(agent.session), seconds=60)


@pytest.fixture(scope="module")
def ana(project):
    return Owner(project, "owner")


@pytest.fixture(scope="module")
def shared_machine(project, tmp_path_factory):
    """One machine, and so one sender, for all of these tests."""
    with scratch_machine(tmp_path_factory.mktemp("remote")) as machine:
        yield machine.use(project.server.url, project.write_key)


@pytest.fixture
def agent_named(shared_machine):
    with ExitStack() as cleanup:
        yield lambda name: Agent(shared_machine, cleanup, name)


@pytest.fixture
def claude(agent_named):
    return agent_named("claude-code")


def state_of(project, agent):
    return (project.session(agent.session) or {}).get("state")


def test_an_allow_ends_the_wait_and_the_same_request_is_asked_anew(claude, ana, project):
    hook = claude.asks()
    ana.press(claude, "answer", decision="allow")
    assert decision_of(hook) == {"behavior": "allow"}
    ana.sees(claude, "Delivered")
    eventually(lambda: state_of(project, claude) == "working")

    claude.hook("Stop")
    hook = claude.asks()
    ana.press(claude, "answer", decision="deny", text="Not twice")
    assert decision_of(hook) == {
        "behavior": "deny",
        "message": f"The user ({ana.name}) denied this from todoboard: Not twice",
    }


def test_a_question_is_answered_in_the_input(claude, ana):
    asked = {"question": "Which?", "multiSelect": True, "options": [{"label": "Lint"}, {"label": "Tests"}]}
    hook = claude.asks(tool_name="AskUserQuestion", tool_input={"questions": [asked]})

    ana.press(claude, "answer", decision="answer", **{"option-0": ["0", "1"]})

    assert decision_of(hook)["updatedInput"] == {"questions": [asked], "answers": {"Which?": "Lint, Tests"}}


def test_a_yes_in_the_terminal_ends_the_hook_and_the_wait(claude, ana, project):
    hook = claude.asks()
    ana.sees(claude, ">Allow<")

    claude.shows("busy")

    assert output_of(hook) is None
    eventually(lambda: state_of(project, claude) == "working")


def test_only_the_last_of_queued_prompts_is_known_to_take_its_answer(claude, ana, project):
    """The status stays `waiting` after a Yes to the first, whose hook therefore goes on offering it."""
    calls = [{"tool_name": "Bash", "tool_input": {"command": f"cat {name}"}} for name in ("one", "two")]
    for number, call in enumerate(calls):
        claude.hook("PreToolUse", tool_use_id=f"c{number}", **call)
    claude.shows("waiting")
    hooks = [claude.start("PermissionRequest", **call) for call in calls]
    eventually(lambda: ana.page(claude.session).count(">Allow<") == 2, seconds=60)

    ana.press(claude, "answer", decision="deny")
    eventually(lambda: len(project.session(claude.session)["waits"]) == 1)
    ana.sees(claude, "An earlier prompt:")
    assert "the terminal may have answered first" in ana.page(claude.session)
    assert ">Delivered<" not in ana.page(claude.session)

    ana.press(claude, "answer", decision="deny")
    ana.sees(claude, ">Delivered<")
    assert [decision_of(hook)["behavior"] for hook in hooks] == ["deny", "deny"]


@on_linux
def test_a_hook_does_not_outlive_its_agent(claude, ana):
    claude.shows("waiting")
    script = f"exec 3<&0; {shlex.quote(str(TODOBOARD))} hook claude-code <&3 & echo $!; wait"
    agent = claude.start("PermissionRequest", command=["sh", "-c", script], **PUSH)
    hook = int(agent.stdout.readline())
    ana.sees(claude, ">Allow<")

    agent.kill()

    eventually(lambda: not processes.identity_of(hook))


def test_a_prompt_that_is_hidden_comes_back_to_the_terminal(claude):
    assert claude.hook("PermissionRequest", agent_id="helper", **PUSH) is None


def test_a_working_agent_takes_a_message_and_a_stop_at_its_next_hook(claude, ana, project):
    claude.hook("UserPromptSubmit", prompt="Go")
    eventually(lambda: state_of(project, claude))
    claude.hook("PreToolUse", tool_use_id="c1", **PUSH)

    ana.press(claude, "send", text="Mind staging")
    assert claude.hook("PostToolBatch", agent_id="helper") is None
    assert "Mind staging" in claude.hook("PostToolBatch")["hookSpecificOutput"]["additionalContext"]
    ana.press(claude, "stop")
    stop = claude.hook("PreToolUse", tool_use_id="c2", **PUSH)

    assert (stop["continue"], stop["hookSpecificOutput"]["permissionDecision"]) == (False, "deny")
    eventually(lambda: state_of(project, claude) == "idle")


def test_qwen_code_is_stopped_in_two_steps_and_its_next_turn_is_not(agent_named, ana, project):
    qwen = agent_named("qwen-code")
    qwen.hook("UserPromptSubmit", prompt="Go")
    eventually(lambda: state_of(project, qwen))
    qwen.hook("PreToolUse", tool_use_id="c1", **PUSH)

    ana.press(qwen, "stop")

    for call_id in ("c2", "parallel"):
        assert (
            qwen.hook("PreToolUse", tool_use_id=call_id, **PUSH)["hookSpecificOutput"]["permissionDecision"] == "deny"
        )
    assert qwen.hook("UserPromptSubmit", prompt="")["continue"] is False
    assert qwen.hook("PreToolUse", tool_use_id="c3", **PUSH) is None


def test_one_listener_wakes_an_idle_claude_code(claude, ana):
    claude.hook("SessionStart")
    listener = claude.start("SessionStart", "--listen")
    ana.sees(claude, "Message…")
    assert output_of(claude.start("UserPromptSubmit", "--listen")) is None

    ana.press(claude, "send", text="Go on")

    assert (listener.wait(60), listener.stderr.read().splitlines()[-1]) == (2, "Go on")
    ana.sees(claude, "Delivered")


def test_a_listener_leaves_at_once_where_claude_code_would_wait_for_it(claude):
    claude.env["CLAUDE_CODE_ENTRYPOINT"] = "sdk-cli"

    assert output_of(claude.start("SessionStart", "--listen")) is None


def test_a_listener_leaves_when_answering_is_turned_off(claude):
    listener = claude.start("SessionStart", "--listen")
    eventually(claude.has_listener)

    claude.allow("off")

    assert output_of(listener) is None


@on_linux
def test_an_idle_codex_is_sent_a_message_with_no_shell_between(agent_named, ana):
    codex, words = agent_named("codex"), "--help $(touch x); 'y'"
    # A shell by that name stands in for Codex, and so takes `queue` for a script.
    program = shutil.copy(shutil.which("sh"), codex.machine.home / "codex")
    (codex.machine.home / "queue").write_text('printf "%s\\0" "$@" > queued')
    script = f"{shlex.quote(str(TODOBOARD))} hook codex; kill -STOP $$"
    codex.start("Stop", command=[program, "-c", script])

    ana.press(codex, "send", text=words)
    ana.sees(codex, "Delivered")

    thread, message, _ = (codex.machine.home / "queued").read_text().split("\0")
    assert (thread, message.splitlines()[-1]) == (f"--thread={codex.session}", words)
    codex.hook("UserPromptSubmit", prompt="Go")
    eventually(lambda: not codex.has_listener())


@pytest.fixture
def eager(machine):
    """Claude Code, and a board that allows whatever it is asked, in a reviewer's name."""
    with scripted_board(answering("allow", **{"as": "reviewer"})) as board, ExitStack() as cleanup:
        yield Agent(machine.use(board.url, "key"), cleanup), board


def test_the_machine_decides_whatever_the_server_sends(eager):
    claude, board = eager
    limits = [("off", {}), ("team", {"folders": ["/elsewhere"]}), ("team", {"content": False}), ("me", {})]

    for who, settings in limits:
        assert "git push" not in str(board.bodies)
        claude.allow(who, **settings)
        assert claude.hook("PermissionRequest", **PUSH) is None

    claude.allow("team")
    assert decision_of(claude.start("PermissionRequest", **PUSH)) == {"behavior": "allow"}


def test_with_answering_off_the_hook_loads_none_of_it(eager):
    claude, _ = eager
    (claude.machine.state / "settings.json").unlink()
    command = [sys.executable, "-X", "importtime", "-m", "todoboard", "hook", "claude-code"]

    imported = claude.start("PermissionRequest", command=command, **PUSH).stderr.read()

    assert "todoboard.client.spool" in imported
    assert "remote" not in imported
