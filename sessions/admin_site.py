"""The Django admin site, with todoboard's own access rule and sign-in page."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.decorators import method_decorator

from sessions import access


class OwnersAdminSite(admin.AdminSite):
    """An admin site for project owners, whether or not they are staff."""

    enable_nav_sidebar = False  # The lists need its width.
    site_header = site_title = "todoboard history"
    index_title = "Read-only"

    def has_permission(self, request: HttpRequest) -> bool:
        return access.owned_projects(request.user).exists()

    def register(self, model_or_iterable: Any, admin_class: Any = None, **options: Any) -> None:
        """Leave out what other apps offer, such as Django's groups and allauth's tokens: none of it is in use."""
        models: Any = [model_or_iterable] if isinstance(model_or_iterable, type) else model_or_iterable
        super().register([model for model in models if model._meta.app_label == "board"], admin_class, **options)

    def get_urls(self) -> list[Any]:
        # "View on site" would tell any owner the address of any project's session.
        return [url for url in super().get_urls() if getattr(url, "name", None) != "view_on_site"]

    def password_change(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        """Redirect to our own password page, which is throttled and logged."""
        return redirect("password")

    @method_decorator(login_not_required)
    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """Redirect to the main sign-in page."""
        if request.user.is_authenticated and not self.has_permission(request):
            raise PermissionDenied
        return redirect_to_login(request.GET.get("next", reverse("admin:index")))
