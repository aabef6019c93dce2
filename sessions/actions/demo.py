"""Setting up and clearing the project that `todoboard serve --demo` writes to."""

from itertools import count

from django.db import transaction

from sessions.actions.accounts import open_project
from sessions.actions.keys import create_key
from sessions.models import ApiKey, Project

_KEY_NAME = "Scripted agents"
SESSION_PREFIX = "demo/"


@transaction.atomic
def reset_demo_project() -> str:
    """Clear away the last demo, and return a write key for the next. A real project called `demo` is left alone."""
    project = Project.objects.filter(is_demo=True).first()
    if project is None:
        names = ("demo" if number == 1 else f"demo-{number}" for number in count(1))
        project = open_project(next(name for name in names if not Project.objects.filter(name=name).exists()))
        project.is_demo = True
        project.save()
    clear_demo()
    return create_key(project, ApiKey.Scope.WRITE, name=_KEY_NAME)


@transaction.atomic
def clear_demo() -> None:
    """Delete the scripted agents' sessions and key. Whatever else was reported to the demo's project stays."""
    for project in Project.objects.filter(is_demo=True):
        project.sessions.filter(name__startswith=SESSION_PREFIX).delete()
        project.keys.filter(name=_KEY_NAME).delete()
