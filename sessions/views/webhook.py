"""The webhook settings page."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from sessions import access
from sessions.actions import webhooks
from sessions.forms.accounts import WebhookForm
from sessions.models import Membership, Project, Webhook
from sessions.views.accounts import posted, require_form_methods

RECENT_MESSAGES = 20


@never_cache
@require_form_methods
def webhook(request: HttpRequest, pk: int) -> HttpResponse:
    project = _owned_project(request, pk)
    hook = Webhook.objects.filter(project=project).first()
    form = WebhookForm(posted(request), initial={"url": hook.url, "topics": hook.topics} if hook else None)
    if form.is_valid():
        webhooks.set_webhook(project, **form.cleaned_data, by=access.signed_in(request))
        messages.success(request, "The webhook is saved.")
        return redirect("webhook", pk)
    recent = hook.notifications.select_related("session").order_by("-pk")[:RECENT_MESSAGES] if hook else []
    return render(request, "projects/webhook.html", {"project": project, "hook": hook, "form": form, "recent": recent})


@require_POST
def send_test(request: HttpRequest, pk: int) -> HttpResponse:
    webhooks.queue_test(get_object_or_404(Webhook, project=_owned_project(request, pk)))
    messages.success(request, "A test message leaves in a few seconds. Reload this page to see how it went.")
    return redirect("webhook", pk)


@require_POST
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    hook = get_object_or_404(Webhook, project=_owned_project(request, pk))
    webhooks.remove_webhook(hook, by=access.signed_in(request))
    messages.success(request, "The webhook is removed.")
    return redirect("webhook", pk)


def _owned_project(request: HttpRequest, pk: int) -> Project:
    return access.project_or_404(access.signed_in(request), pk, Membership.Role.OWNER)
