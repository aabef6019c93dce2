"""Pages for projects, their members and invitations."""

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied, ValidationError
from django.db import IntegrityError
from django.db.models import Count, OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from sessions import access
from sessions.actions import accounts, invitations, passwords
from sessions.forms.accounts import InvitationForm, ProjectForm, RoleForm
from sessions.hosts import origin_of
from sessions.models import Invitation, Membership, Project, User
from sessions.views import shown_once
from sessions.views.accounts import posted, require_form_methods

OWNER = Membership.Role.OWNER


@require_form_methods
def projects(request: HttpRequest) -> HttpResponse:
    user = access.signed_in(request)
    may_create = access.may_create_projects(user)
    if request.method == "POST" and not may_create:
        raise PermissionDenied
    form = ProjectForm(posted(request))
    if form.is_valid():
        try:
            return redirect(accounts.create_project(form.cleaned_data["name"], user, by=user))
        except (ValidationError, IntegrityError):  # As after a double click.
            form.add_error("name", "That name is taken.")
    role = Membership.objects.filter(project=OuterRef("pk"), user=user).values("role")
    theirs = Project.objects.filter(pk__in=access.projects_of(user)).order_by("name")
    rows = theirs.annotate(role=Subquery(role), member_count=Count("memberships"))
    return render(request, "projects/list.html", {"projects": rows, "form": form if may_create else None})


@require_safe
def members(request: HttpRequest, pk: int) -> HttpResponse:
    user = access.signed_in(request)
    project = access.project_or_404(user, pk)
    link, link_note = shown_once.take(request)
    context = {
        "project": project,
        "memberships": project.memberships.select_related("user").order_by("user__username"),
        "roles": Membership.Role.choices,
        "invitations": Invitation.valid().filter(project=project).select_related("made_by").order_by("pk"),
        "form": InvitationForm(),
        "link": link and origin_of(request) + link,
        "link_note": link_note,
        "is_for_this_machine_only": not settings.CONFIG.public_url,
    }
    return shown_once.render_and_clear(request, "projects/members.html", context)


@require_POST
def change_role(request: HttpRequest, pk: int, person: int) -> HttpResponse:
    project, member = _owned_project_and_member(request, pk, person)
    if not (form := RoleForm(request.POST)).is_valid():
        raise BadRequest("Choose viewer, reviewer or owner.")
    try:
        accounts.set_role(project, member, form.cleaned_data["role"], by=access.signed_in(request))
        messages.success(request, f"The role of {member} is now {form.cleaned_data['role']}.")
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    return redirect(project)


@require_POST
def remove(request: HttpRequest, pk: int, person: int) -> HttpResponse:
    """Remove a member. An owner may remove anyone, and anyone may remove themselves."""
    user = access.signed_in(request)
    if is_leaving := person == user.pk:
        project, member = access.project_or_404(user, pk), user
    else:
        project, member = _owned_project_and_member(request, pk, person)
    try:
        accounts.remove_member(project, member, by=user)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
        return redirect(project)
    messages.success(request, f"{member} is no longer in {project}, and their keys for it are revoked.")
    return redirect("projects" if is_leaving else project)


@require_POST
def make_reset_link(request: HttpRequest, pk: int, person: int) -> HttpResponse:
    project, member = _owned_project_and_member(request, pk, person)
    if not access.uses_password(member):
        messages.error(request, f"{member} has no password to reset, since single sign-on has taken its place.")
        return redirect(project)
    try:
        link = passwords.create_reset_link(member, by=access.signed_in(request))
    except PermissionDenied:
        messages.error(
            request,
            f"The account of {member} also opens something that you do not own, so you cannot reset it. "
            "Whoever runs this server can make them a sign-in link with: todoboard login NAME",
        )
        return redirect(project)
    note = f"Send this link to {member}. It sets a new password, once, within a day."
    return shown_once.redirect_with(request, project.get_absolute_url(), link, note)


@require_POST
def invite(request: HttpRequest, pk: int) -> HttpResponse:
    user = access.signed_in(request)
    project = access.project_or_404(user, pk, OWNER)
    if not (form := InvitationForm(request.POST)).is_valid():
        raise BadRequest("Choose a role, and keep the note to 100 characters.")
    role, whom = form.cleaned_data["role"], form.cleaned_data["note"]
    note = f"Send this link to {whom or 'your teammate'}. Whoever accepts it first, within a week, joins as {role}."
    link = invitations.invite(project, role, whom, by=user)
    return shown_once.redirect_with(request, project.get_absolute_url(), link, note)


@require_POST
def withdraw(request: HttpRequest, pk: int, invitation: int) -> HttpResponse:
    user = access.signed_in(request)
    project = access.project_or_404(user, pk, OWNER)
    invitations.withdraw_invitation(get_object_or_404(Invitation, project=project, pk=invitation), by=user)
    messages.success(request, "That invitation no longer works.")
    return redirect(project)


def _owned_project_and_member(request: HttpRequest, pk: int, person: int) -> tuple[Project, User]:
    project = access.project_or_404(access.signed_in(request), pk, OWNER)
    return project, get_object_or_404(User, memberships__project=project, pk=person)
