from daphne.management.commands import runserver
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from todoboard.server.daphne import Server


class Command(runserver.Command):  # type: ignore[misc]
    """Daphne's development server. Listing `daphne` as an app instead would load Twisted for every command."""

    server_cls = Server

    def check_migrations(self) -> None:
        """Set up an empty database. Later migrations may be a developer's drafts, so those only get the warning."""
        with settings.CONFIG.lock():
            if not MigrationRecorder(connection).applied_migrations():
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
                self.stdout.write(f"Made the database. To sign in, run: TODOBOARD_PORT={self.port} todoboard login")
        super().check_migrations()
