from typing import Any

from django.core.management.base import BaseCommand, CommandError

from sessions.actions.rebuilding import rebuild_each
from sessions.models import AgentSession


class Command(BaseCommand):
    help = "Recomputes every session's projections from the log."

    def handle(self, *args: Any, **options: Any) -> None:
        results = list(rebuild_each(AgentSession.objects.top_level()))
        self.stdout.write(f"Sessions rebuilt: {sum(worked for _, worked in results)}")
        if failed := [str(session.uid) for session, worked in results if not worked]:
            raise CommandError(f"These sessions could not be rebuilt: {', '.join(failed)}")
