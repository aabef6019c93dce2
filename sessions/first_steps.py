"""The commands that pages offer to copy, ready to run on the server's machine."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

import orjson
from django.conf import settings

from sessions.models import Project, User
from todoboard.client.connection import own_command


@dataclass(frozen=True, slots=True)
class Suggestion:
    title: str
    explanation: str
    command: str


def local_command() -> str:
    """How to run todoboard against this very data folder."""
    chosen = f"TODOBOARD_DATA={shlex.quote(str(settings.CONFIG.data))} " if os.environ.get("TODOBOARD_DATA") else ""
    return chosen + own_command()


def first_steps(user: User, projects: Sequence[Project], origin: str) -> list[Suggestion]:
    real = [project.name for project in projects if not project.is_demo]
    if not real:
        return []
    todoboard = local_command()
    project = Project.DEFAULT_NAME if Project.DEFAULT_NAME in real else real[0]
    key = f"{todoboard} key create --scope write {shlex.join(['--project', project, '--user', user.username])}"
    todos = [{"content": "Start todoboard", "status": "completed"}, {"content": "Connect an agent"}]
    body = orjson.dumps({"session": f"hello-{user.username}", "title": "My first card", "todos": todos}).decode()
    return [
        Suggestion(
            "Watch an agent live",
            "Also for codex, opencode and gemini-cli. It says what it changes, and disconnect undoes it.",
            f"{todoboard} connect claude-code",
        ),
        Suggestion("Bring in past sessions", "Reads this machine's agent folders.", f"{todoboard} import"),
        Suggestion(
            "Report from any program",
            "One request makes a card, and it appears here at once.",
            f'curl {origin}/api/v1/todo_write \\\n  -H "Authorization: Bearer $({key})" \\\n  -d {shlex.quote(body)}',
        ),
        Suggestion(
            "Look around first",
            "Stop the server and start it like this, to see a dozen scripted agents at work.",
            f"{todoboard} serve --demo --port {settings.CONFIG.port}",
        ),
    ]
