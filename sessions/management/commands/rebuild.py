from typing import Any

from django.core.management.base import BaseCommand

from sessions.projections.rebuild import rebuild_all


class Command(BaseCommand):
    help = "Recomputes every session's calls and plans from the log."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"Sessions rebuilt: {rebuild_all()}")
