"""The API keys page. Members manage their own keys, and owners can see and revoke everyone's."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from sessions import access
from sessions.actions.keys import create_key, revoke_key
from sessions.forms.accounts import KeyForm
from sessions.models import ApiKey, Membership, Project, User
from sessions.views import shown_once
from sessions.views.accounts import posted, require_form_methods


@require_form_methods
def keys(request: HttpRequest, pk: int) -> HttpResponse:
    user = access.signed_in(request)
    project = access.project_or_404(user, pk)
    form = KeyForm(posted(request))
    if form.is_valid():
        scope = form.cleaned_data["scope"]
        try:
            key = create_key(project, scope, user, form.cleaned_data["name"], by=user)
        except ValidationError:  # They were removed a moment ago.
            raise PermissionDenied from None
        page = "connect" if scope == ApiKey.Scope.WRITE else "project-keys"
        return shown_once.redirect_with(request, reverse(page, args=[pk]), key)
    rows = _keys_of(user, project).select_related("user").order_by(F("revoked_at").desc(nulls_first=True), "-pk")
    context = {"project": project, "keys": rows, "form": form, "new_key": shown_once.take(request)[0]}
    return shown_once.render_and_clear(request, "projects/keys.html", context)


@require_POST
def revoke(request: HttpRequest, pk: int, key: int) -> HttpResponse:
    user = access.signed_in(request)
    found = get_object_or_404(_keys_of(user, access.project_or_404(user, pk)), pk=key)
    revoke_key(found, by=user)
    messages.success(request, f"The key {found} no longer works.")
    return redirect("project-keys", pk)


def _keys_of(user: User, project: Project) -> QuerySet[ApiKey]:
    is_owner = access.has_role(user, project, Membership.Role.OWNER)
    return project.keys.all() if is_owner else project.keys.filter(user=user)
