"""examples/plain_loop.py, with a scripted model."""

import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support.events import todos
from tests.tools.doors import steps_of

EXAMPLE = Path(__file__).parents[3] / "examples" / "plain_loop.py"
HANGS_AT = 3
SCRIPTS = {
    "replace": [
        ("todo_write", {"todos": todos("Read the notes", "Sum up")}),
        ("todo_write", {"todos": todos("> Read the notes", "Sum up")}),
        ("read", {"path": "notes.txt"}),
        ("todo_write", {"todos": todos("x Read the notes", "x Sum up")}),
    ],
    "actions": [
        ("todo", {"action": "add", "description": "Read the notes"}),
        ("todo", {"action": "add", "description": "Sum up"}),
        ("read", {"path": "notes.txt"}),
        ("todo", {"action": "complete", "id": 0}),
        ("todo", {"action": "complete", "id": 1}),
    ],
}


class Model(BaseHTTPRequestHandler):
    """Follows the script, but leaves one request unanswered for as long as its sender lives."""

    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        self.server.requests.append(messages)
        turn = sum(message["role"] == "tool" for message in messages)
        if turn == HANGS_AT and not self.server.hung.is_set():
            self.server.hung.set()
            self.rfile.read()
            return
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": self.reply(turn, messages)}]}).encode())

    def reply(self, turn, messages):
        if turn == len(self.server.script):
            return {"role": "assistant", "content": "All done."}
        name, arguments = self.server.script[turn]
        if "id" in arguments:
            arguments = arguments | {"id": re.findall(r"Added: \[(\w+)\]", str(messages))[arguments["id"]]}
        call = {"id": f"c{turn}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        return {"role": "assistant", "content": None, "tool_calls": [call]}


@pytest.fixture
def model():
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        server.requests, server.hung = [], threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("style", SCRIPTS)
def test_an_agent_that_is_killed_mid_plan_carries_on_from_its_transcript(project, model, machine, style):
    model.script = SCRIPTS[style]
    (machine.home / "notes.txt").write_text("The notes")
    environment = project.client_environment(machine.home) | {
        "OPENAI_BASE_URL": f"http://127.0.0.1:{model.server_port}"
    }
    command = [sys.executable, EXAMPLE, "--model", "scripted", "--style", style]

    with subprocess.Popen([*command, "Sum up the notes"], env=environment, cwd=machine.home) as first:
        hung = model.hung.wait(90)
        first.kill()
    assert hung
    assert subprocess.check_output(command, env=environment, cwd=machine.home, text=True) == "All done.\n"

    before_the_kill, after_it = model.requests[HANGS_AT : HANGS_AT + 2]
    assert after_it == before_the_kill
    assert ("[>] Read the notes" in after_it[-1]["content"]) == (style == "replace")
    transcript = (machine.home / "transcript.json").read_text()
    assert "system-reminder" not in transcript
    document = project.session(json.loads(transcript)["session_id"])
    assert steps_of(document["steps"]) == [("Read the notes", "completed"), ("Sum up", "completed")]
    assert (document["tool_calls"], document["state"]) == (len(model.script), "ended")
