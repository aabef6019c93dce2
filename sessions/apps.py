"""Django app configurations."""

from django.apps import AppConfig
from django.contrib.admin.apps import AdminConfig

from sessions.db.sizes import allow_long_lists


class SessionsConfig(AppConfig):
    name = "sessions"
    label = "board"  # `sessions` belongs to django.contrib.sessions.
    verbose_name = "History"

    def ready(self) -> None:
        allow_long_lists()


class OwnersAdminConfig(AdminConfig):
    default_site = "sessions.admin_site.OwnersAdminSite"
