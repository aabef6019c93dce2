"""An agent in one plain loop, with a todo list that shows on the board.

    OPENAI_API_KEY=... python examples/plain_loop.py --model MODEL "Read the docs and summarise each page"

It talks to any OpenAI-compatible API (set OPENAI_BASE_URL), and can list and read the files in the current folder.
Stop it at any point and run it again with no task: it carries on from its transcript.
"""

import argparse
import json
import os
import uuid
from pathlib import Path
from typing import Any

import httpx

from todoboard.client.toolkit import TodoToolkit

Message = dict[str, Any]

READ_TOOL = {
    "type": "function",
    "function": {
        "name": "read",
        "description": "Read a file, or list a folder.",
        "parameters": {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description="A small agent with a todo list.")
    parser.add_argument("task", nargs="?")
    parser.add_argument("--model", required=True)
    parser.add_argument("--style", default="replace")
    parser.add_argument("--transcript", type=Path, default=Path("transcript.json"))
    options = parser.parse_args()

    saved = json.loads(options.transcript.read_text("utf-8")) if options.transcript.exists() else {}
    if not (saved or options.task):
        parser.error("give a task, since there is no transcript to carry on from")
    todos = TodoToolkit(options.style, session=saved.get("session_id") or str(uuid.uuid4()))
    messages: list[Message] = saved.get("messages") or [{"role": "system", "content": todos.guidance}]
    todos.restore(messages)
    if options.task:
        messages.append({"role": "user", "content": options.task})
        if todos.reporter:
            todos.reporter.message("user", options.task)

    while True:
        reply = ask_model(options.model, todos.with_reminder(messages), [*todos.openai_tools(), READ_TOOL])
        calls = reply.get("tool_calls") or []
        messages += [reply, *(run_call(call, todos) for call in calls)]
        save(options.transcript, {"session_id": todos.session, "messages": messages})
        if not calls:
            break

    print(reply["content"])
    if todos.reporter:
        todos.reporter.message("assistant", reply["content"])
        todos.reporter.state("ended")
        todos.reporter.flush()


def ask_model(model: str, messages: list[Message], tools: list[dict[str, Any]]) -> Message:
    answer = httpx.post(
        os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1").rstrip("/") + "/chat/completions",
        headers={"Authorization": f"Bearer {os.environ.get('OPENAI_API_KEY', 'none')}"},
        json={"model": model, "messages": messages, "tools": tools},
        timeout=300,
    )
    reply: Message = answer.raise_for_status().json()["choices"][0]["message"]
    return reply


def run_call(call: Message, todos: TodoToolkit) -> Message:
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    if todos.handles(name):
        output = todos.call(name, arguments, call_id=call["id"]).output
    else:
        output, failed = read(arguments)
        if todos.reporter:  # The toolkit reports only its own calls. The rest are the evidence for the plan.
            todos.reporter.tool_result(todos.reporter.tool_call(name, arguments), output, is_error=failed)
    return {"role": "tool", "tool_call_id": call["id"], "content": output}


def read(arguments: str) -> tuple[str, bool]:
    try:
        path = Path(json.loads(arguments)["path"]).resolve()
        if not path.is_relative_to(Path.cwd().resolve()):
            return "Error: that is outside the current folder.", True
        return "\n".join(sorted(os.listdir(path))) if path.is_dir() else path.read_text("utf-8")[:20_000], False
    except (OSError, ValueError, LookupError, TypeError) as error:
        return f"Error: {error}", True


def save(path: Path, transcript: dict[str, Any]) -> None:
    """Whole or not at all, whenever the process is killed."""
    draft = path.with_suffix(".new")
    draft.write_text(json.dumps(transcript, indent=1), "utf-8")
    draft.replace(path)


if __name__ == "__main__":
    main()
