"""Each real agent, given one of our todo tools by `connect --tool`."""

import json

from tests.agents.rig import offers
from tests.agents.scripted_model import Reply, call
from tests.agents.test_claude_code import claude  # noqa: F401
from tests.agents.test_codex import codex  # noqa: F401
from tests.agents.test_copilot_cli import copilot, unpacked  # noqa: F401
from tests.agents.test_gemini_cli import SETTINGS, gemini  # noqa: F401
from tests.agents.test_opencode import opencode  # noqa: F401
from tests.agents.test_qwen_code import qwen  # noqa: F401
from tests.client.machine import plan_of
from tests.support.server import eventually
from tests.tools.doors import rpc
from todoboard.client.toolkit import list_from_transcript
from todoboard.tools.mcp_names import HANDLE


def script(rig, prefix, make_call=call):
    """Four calls, one of them refused. Only the first goes without the handle."""

    def with_handle(tool, **arguments):
        return lambda request: make_call(prefix + tool, {**arguments, "plan": HANDLE.search(request)[0]})

    def until_linked(request):
        listed = lambda: rig.project.get("/api/v1/sessions", session=HANDLE.search(request)[0])["items"]  # noqa: E731
        eventually(lambda: not listed(), seconds=60)

    return [
        make_call(f"{prefix}todo_add", {"title": "Read"}),
        with_handle("todo_add", title="Fix", dependsOn=["1"]),
        until_linked,
        rig.shows(("Read", "pending"), ("Fix", "pending")),
        with_handle("todo_update", id="2", status="in_progress"),
        offers("Cannot start 2"),
        with_handle("todo_update", id="1", status="in_progress"),
        Reply("Stopping here."),
    ]


def assert_counted_once(rig, source, last_state="ended"):
    rig.until(lambda session: session["state"] in (last_state, "ended"))
    rig.machine.output_of("import")
    session = rig.session()
    assert (session["source"], session["tool_calls"]) == (source, 4)
    assert plan_of(session) == [("Read", "in_progress"), ("Fix", "pending")]
    assert "problem" not in rig.machine.output_of("doctor")


def assert_the_transcript_alone_says_the_same(rig, pattern):
    [transcript] = rig.machine.home.glob(pattern)
    [session] = json.loads(rig.machine.run("check", "--json", transcript).stdout)
    assert plan_of(session) == [("Read", "in_progress"), ("Fix", "pending")]
    restored = list_from_transcript(transcript, "tree").todos
    assert [(todo.id, todo.status) for todo in restored] == [("1", "in_progress"), ("2", "pending")]


def test_claude_code(rig, claude):  # noqa: F811
    rig.connect("claude-code", "--tool", "tree")
    rig.run([*claude, "Fix the slugs"], *script(rig, "mcp__todoboard__"))
    assert_counted_once(rig, "claude-code")
    assert_the_transcript_alone_says_the_same(rig, ".claude/projects/*/*.jsonl")


def test_codex(rig, codex):  # noqa: F811
    def in_a_script(tool, arguments):
        return call("exec", f"text(await tools.{tool}({json.dumps(arguments)}));")

    rig.connect("codex", "--tool", "tree")
    rpc(rig.project, "tree", "ping")  # Codex starts its first turn without a server that is still loading the SDK.
    # The scripted model tells Codex's turns from its asides by that word.
    rig.run([*codex, "Fix the slugs, without update_plan"], *script(rig, "mcp__todoboard__", in_a_script))
    assert_counted_once(rig, "codex")
    assert_the_transcript_alone_says_the_same(rig, ".codex/sessions/**/*.jsonl")


def test_gemini_cli(rig, gemini):  # noqa: F811
    rig.write(".gemini/settings.json", {**SETTINGS, "model": {"name": "gemini-2.5-pro"}})
    rig.connect("gemini-cli", "--tool", "tree")
    rig.run(gemini, *script(rig, "mcp_todoboard_"))
    assert_counted_once(rig, "gemini-cli")
    assert_the_transcript_alone_says_the_same(rig, ".gemini/tmp/*/chats/*.jsonl")


def test_opencode(rig, opencode):  # noqa: F811
    rig.connect("opencode", "--tool", "tree")
    rig.run([opencode, "run", "Fix the slugs"], *script(rig, "todoboard_"))
    assert_counted_once(rig, "opencode")


def test_copilot_cli(rig, copilot):  # noqa: F811
    rig.connect("copilot-cli", "--tool", "tree")
    rpc(rig.project, "tree", "ping")
    rig.run([*copilot, "--allow-all-tools", "-p", "Fix the slugs"], *script(rig, "todoboard-"))
    assert_counted_once(rig, "copilot-cli")


def test_qwen_code(rig, qwen):  # noqa: F811
    rig.connect("qwen-code", "--tool", "tree")
    rpc(rig.project, "tree", "ping")
    rig.run([qwen, "-p", "Fix the slugs"], *script(rig, "mcp__todoboard__"))
    assert_counted_once(rig, "qwen-code", last_state="idle")  # It reports no end under -p.
