"""The commands that pages offer to copy, ready to run."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

import orjson
from django.conf import settings
from django.urls import reverse
from django.utils.text import get_text_list

from sessions.actions.accounts import first_owner
from sessions.models import Project, User
from sessions.onboarding import client_wheel
from todoboard.client.connection import own_command
from todoboard.config import default_data_folder
from todoboard.sources.agents import all_agents


@dataclass(frozen=True, slots=True)
class Suggestion:
    title: str
    explanation: str
    command: str


@dataclass(frozen=True, slots=True)
class FirstSteps:
    """The projects and suggested commands that an empty board shows."""

    projects: list[Project]
    on_the_server: list[Suggestion]


@dataclass(frozen=True, slots=True)
class MachineSetup:
    """The commands that install todoboard on another machine and connect its agents."""

    origin: str
    key: str

    @property
    def install(self) -> str:
        return shlex.join(
            ["uv", "tool", "install", "--reinstall", self.origin + reverse("wheel", args=[client_wheel.file_name()])]
        )

    @property
    def connect(self) -> dict[str, str]:
        """Each agent's `connect` command, by its title."""
        return {
            agent.title: shlex.join(["todoboard", "connect", name, "--url", self.origin, "--key", self.key])
            for name, agent in all_agents().items()
        }

    @property
    def is_for_this_machine_only(self) -> bool:
        return not settings.CONFIG.public_url


def local_command() -> str:
    """The shell command that runs todoboard against this very data folder."""
    data = settings.CONFIG.data
    chosen = "" if data == default_data_folder() else f"TODOBOARD_DATA={shlex.quote(str(data))} "
    return chosen + own_command()


def first_steps(user: User, projects: Sequence[Project], origin: str) -> FirstSteps:
    """What to suggest on an empty board. On a shared server, only its first owner is likely to have a shell there."""
    real = [project for project in projects if not project.is_demo]
    if not real or (settings.CONFIG.public_url and user != first_owner()):
        return FirstSteps(real, [])
    project = next((project for project in real if project.name == Project.DEFAULT_NAME), real[0])
    return FirstSteps(real, _on_the_server(user, project.name, origin))


def _on_the_server(user: User, project: str, origin: str) -> list[Suggestion]:
    todoboard = local_command()
    key = f"{todoboard} key create --scope write {shlex.join(['--project', project, '--user', user.username])}"
    todos = [{"content": "Start todoboard", "status": "completed"}, {"content": "Connect an agent"}]
    body = orjson.dumps({"session": f"hello-{user.username}", "title": "My first card", "todos": todos}).decode()
    first, *others = all_agents()
    return [
        Suggestion(
            "Watch an agent live",
            f"Also for {get_text_list(others, 'and')}. It says what it changes, and disconnect undoes it.",
            f"{todoboard} connect {first}",
        ),
        Suggestion("Bring in past sessions", "Reads this machine's agent folders.", f"{todoboard} import"),
        Suggestion(
            "Report from any program",
            "One request makes a card, and it appears here at once.",
            f'curl {origin}/api/v1/todo_write \\\n  -H "Authorization: Bearer $({key})" \\\n  -d {shlex.quote(body)}',
        ),
        Suggestion(
            "Look around first",
            "Stop the server and start it like this, to see scripted agents at work.",
            f"{todoboard} serve --demo --port {settings.CONFIG.port}",
        ),
    ]
