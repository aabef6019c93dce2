"""The page on which a person gives the address that hears of their agents' waits."""

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from sessions import access
from sessions.actions import webhooks
from sessions.forms.notifications import PersonalAddressForm
from sessions.models import Notification, User, Webhook
from sessions.views.accounts import posted, require_form_methods
from sessions.views.webhook import RECENT_MESSAGES


@never_cache
@require_form_methods
def notifications(request: HttpRequest) -> HttpResponse:
    user = access.signed_in(request)
    hook = Webhook.objects.filter(user=user).first()
    saved = {name: getattr(hook, name) for name in PersonalAddressForm.base_fields} if hook else None
    if request.method == "POST":
        _require_a_project(user)
    form = PersonalAddressForm(posted(request), initial=saved)
    if form.is_valid():
        webhooks.set_personal_webhook(user, **form.cleaned_data)
        messages.success(request, "Your address is saved.")
        return redirect("notifications")
    recent = _recent_messages(hook, user) if hook else []
    tried = next((each for each in recent if each.error or each.status == Notification.Status.DELIVERED), None)
    context = {
        "form": form,
        "hook": hook,
        "recent": recent,
        "failure": tried if tried and tried.error else None,
        "is_local": not settings.CONFIG.public_url,
    }
    response = render(request, "accounts/notifications.html", context)
    if not form.is_bound and any(not each.session and each.status == Notification.Status.PENDING for each in recent):
        response["Refresh"] = "2"  # Until the test's result is in.
    return response


@require_POST
def send_test(request: HttpRequest) -> HttpResponse:
    _require_a_project(user := access.signed_in(request))
    webhooks.queue_test(get_object_or_404(Webhook, user=user))
    return redirect("notifications")


@require_POST
def remove(request: HttpRequest) -> HttpResponse:
    user = access.signed_in(request)
    webhooks.remove_webhook(get_object_or_404(Webhook, user=user), by=user)
    messages.success(request, "Your address is removed.")
    return redirect("notifications")


def _require_a_project(user: User) -> None:
    """Someone who is in no project may not have the server send anything."""
    if not access.projects_of(user).exists():
        raise PermissionDenied


def _recent_messages(hook: Webhook, user: User) -> list[Notification]:
    visible = hook.notifications.filter(Q(session=None) | Q(session__project__in=access.projects_of(user)))
    return list(visible.select_related("session").order_by("-pk")[:RECENT_MESSAGES])
