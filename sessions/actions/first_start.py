"""Setting up an empty database when the server first starts."""

import getpass

from django.core.exceptions import ValidationError
from django.db import transaction

from sessions.actions.accounts import open_project
from sessions.actions.keys import create_key
from sessions.models import ApiKey, Project, User


@transaction.atomic
def set_up_if_new() -> str | None:
    """Create the default project, its first owner and its key. Returns that key, or None if this was done before."""
    if Project.objects.exists():
        return None
    # The owner has no password, and signs in by link. `createsuperuser` may have made someone already.
    owner = User.objects.order_by("pk").first() or User.objects.create_user(_login_name())
    return create_key(open_project(Project.DEFAULT_NAME, owner), ApiKey.Scope.WRITE, name="The server's machine")


def _login_name() -> str:
    try:
        name = getpass.getuser()
        User.username_validator(name)
    except (OSError, KeyError, ValidationError):
        return "owner"
    return name
