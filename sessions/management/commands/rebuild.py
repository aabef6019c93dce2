from typing import Any

from django.core.management.base import BaseCommand, CommandError

from sessions.models import AgentSession
from sessions.projections.rebuild import rebuild_each


class Command(BaseCommand):
    help = "Recomputes every session's projections from the log."

    def handle(self, *args: Any, **options: Any) -> None:
        results = list(rebuild_each(AgentSession.objects.top_level()))
        self.stdout.write(f"Sessions rebuilt: {sum(worked for _, worked in results)}")
        if failed := [str(session.uid) for session, worked in results if not worked]:
            raise CommandError(f"These sessions could not be rebuilt, and stay as they were: {', '.join(failed)}")
