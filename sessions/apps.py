"""Django app configurations."""

from django.apps import AppConfig
from django.contrib.admin.apps import AdminConfig


class SessionsConfig(AppConfig):
    name = "sessions"
    label = "board"  # `sessions` belongs to django.contrib.sessions.
    verbose_name = "History"


class OwnersAdminConfig(AdminConfig):
    default_site = "sessions.admin_site.OwnersAdminSite"
