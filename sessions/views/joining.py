"""Views for new members: accepting an invitation, connecting an agent, and downloading the client."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_safe

from sessions import access
from sessions.actions.invitations import accept_invitation, find_invitation
from sessions.actions.throttle import remember_browser
from sessions.forms.accounts import KeyForm, NewPersonForm
from sessions.hosts import origin_of
from sessions.models import Invitation, Project, User
from sessions.onboarding import client_wheel, first_steps
from sessions.views import shown_once
from sessions.views.accounts import posted, require_form_methods


@login_not_required
@never_cache
@require_form_methods
@sensitive_post_parameters()
def join(request: HttpRequest, token: str) -> HttpResponse:
    """The page behind an invitation link. Only a POST uses the link up, so a chat program's preview does not."""
    if (invitation := find_invitation(token)) is None:
        return render(request, "accounts/link_ended.html", {"kind": "invitation", "life": "a week"}, status=403)
    project, user = invitation.project, request.user
    if user.is_authenticated and project.memberships.filter(user=user).exists():
        return already_in(request, project)
    form = NewPersonForm(posted(request)) if user.is_anonymous and settings.CONFIG.passwords else None
    if request.method == "POST" and (form.is_valid() if form else user.is_authenticated):
        try:
            return _welcome(request, invitation, form.save(commit=False) if form else access.signed_in(request))
        except ValidationError as error:
            messages.error(request, " ".join(error.messages))
        except IntegrityError:
            messages.error(request, "Someone has just taken that name.")
    return render(request, "accounts/join.html", {"invitation": invitation, "token": token, "form": form})


def _welcome(request: HttpRequest, invitation: Invitation, user: User) -> HttpResponse:
    key = accept_invitation(invitation, user)
    login(request, user)
    response = greet(request, invitation, key)
    remember_browser(response, user)
    return response


def greet(request: HttpRequest, invitation: Invitation, key: str) -> HttpResponse:
    """Send someone who has just joined, and is signed in, to the commands that connect their agents."""
    messages.success(request, f"Welcome to {invitation.project}, {request.user}.")
    return shown_once.redirect_with(request, reverse("connect", args=[invitation.project_id]), key)


def already_in(request: HttpRequest, project: Project) -> HttpResponse:
    messages.info(request, f"You are in {project} already, so the invitation is still good for someone else.")
    return redirect(project)


@require_safe
def connect(request: HttpRequest, pk: int) -> HttpResponse:
    project = access.project_or_404(access.signed_in(request), pk)
    key, _ = shown_once.take(request)
    context = {
        "project": project,
        "form": KeyForm(),
        "setup": key and first_steps.MachineSetup(origin_of(request), key),
    }
    return shown_once.render_and_clear(request, "projects/connect.html", context)


@login_not_required
@never_cache
@require_safe
def download_wheel(request: HttpRequest, name: str) -> HttpResponse:
    """Serve the client's wheel. It is public, because installers cannot sign in and it holds only code."""
    if name != client_wheel.file_name():
        raise Http404
    return HttpResponse(client_wheel.build(), content_type="application/zip")
