"""Views for single sign-on: leaving for the provider, coming back, naming a new account, and linking an old one."""

import logging
import time
from datetime import timedelta
from functools import wraps

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render, resolve_url
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET, require_POST
from pydantic import BaseModel

from sessions import access
from sessions.actions import groups, identities, invitations
from sessions.forms.accounts import CurrentPasswordForm, NameForm
from sessions.middleware import View
from sessions.models import Invitation, User
from sessions.sso.claims import Claims, SignOnError
from sessions.views import joining
from sessions.views.accounts import must_give_password, posted, require_form_methods

logger = logging.getLogger(__name__)

_NEWCOMER = "sso_newcomer"
_SECONDS_TO_CHOOSE_A_NAME = 600
_INVITATION_ENDED = "That invitation has been used or withdrawn, or has expired. Ask whoever sent it for another."


class _Purpose(BaseModel):
    """Why the browser went to the provider. It is kept in the session, so the browser cannot change it."""

    next_url: str = ""
    invitation: int | None = None
    link_to: int | None = None


class _Newcomer(BaseModel):
    """Someone who may have an account, and has yet to choose its name."""

    claims: Claims
    purpose: _Purpose
    until: float


def _sso_view(view: View) -> View:
    """Hide a view while single sign-on is off, and turn its `SignOnError` into a page and a line in the log."""

    @never_cache
    @wraps(view)
    def wrapped(request: HttpRequest) -> HttpResponse:
        if not settings.CONFIG.oidc_issuer:
            raise Http404
        try:
            return view(request)
        except SignOnError as error:
            logger.warning("Single sign-on failed: %s", str(error), exc_info=error.__cause__)
            return render(request, "sso/failed.html", {"reason": error}, status=error.status)

    return wrapped


@login_not_required
@_sso_view
@require_POST
def start(request: HttpRequest) -> HttpResponse:
    next_url = request.POST.get("next", "")
    purpose = _Purpose(next_url=next_url if url_has_allowed_host_and_scheme(next_url, None) else "")
    if token := request.POST.get("invitation"):
        if (invitation := invitations.find_invitation(token)) is None:
            raise SignOnError(_INVITATION_ENDED)
        purpose.invitation = invitation.pk
    return _leave_for_provider(request, purpose)


@_sso_view
@require_form_methods
@sensitive_post_parameters()
def link(request: HttpRequest) -> HttpResponse:
    """Link the account that is signed in. That replaces its password, so it takes the same proof as a new one."""
    user = access.signed_in(request)
    is_linked = access.is_linked(user)
    form = CurrentPasswordForm(request, posted(request)) if must_give_password(request) else None
    if request.method == "POST" and not is_linked and (form is None or form.is_valid()):
        return _leave_for_provider(request, _Purpose(link_to=user.pk))
    return render(request, "sso/link.html", {"is_linked": is_linked, "form": form})


@login_not_required
@_sso_view
@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    from sessions.sso import provider  # Needs the `sso` extra.

    claims, kept = provider.finish(request)
    purpose = _Purpose.model_validate(kept)
    try:
        if purpose.link_to:
            return _finish_linking(request, claims, purpose)
        if user := identities.person_with(claims):
            return _welcome_back(request, user, claims, purpose)
    except ValidationError as error:
        raise SignOnError(" ".join(error.messages)) from None
    if not (_invitation_of(purpose) or groups.roles_from(claims.groups)):
        raise _no_access(claims)
    newcomer = _Newcomer(claims=claims, purpose=purpose, until=time.time() + _SECONDS_TO_CHOOSE_A_NAME)
    request.session.cycle_key()  # From here on, the cookie is worth an account.
    request.session[_NEWCOMER] = newcomer.model_dump()
    return redirect("sso-welcome")


@login_not_required
@_sso_view
@require_form_methods
def welcome(request: HttpRequest) -> HttpResponse:
    """The first sign-in. Asking for a name also stops someone who has an account from making a second by accident."""
    kept = request.session.get(_NEWCOMER)
    if not kept or (newcomer := _Newcomer.model_validate(kept)).until < time.time():
        return redirect("board")
    form = NameForm(posted(request), initial={"username": newcomer.claims.suggested_name})
    if form.is_valid():
        invitation = _invitation_of(newcomer.purpose)
        try:
            user, key = identities.create_person(form.cleaned_data["username"], newcomer.claims, invitation)
        except ValidationError as error:
            raise SignOnError(" ".join(error.messages)) from None
        except IntegrityError:
            raise SignOnError("That name, or an account for you, was made a moment ago. Sign in again.") from None
        _sign_in(request, user)
        return joining.greet(request, invitation, key) if invitation and key else _go_on(newcomer.purpose)
    return render(request, "sso/welcome.html", {"form": form})


def _leave_for_provider(request: HttpRequest, purpose: _Purpose) -> HttpResponse:
    """Answer with a page that moves on by itself.

    Browsers hold every redirect after a form to the policy's `form-action`, and a provider may pass the browser on to
    hosts that we cannot know. A refresh is a new navigation, so the policy can stay as strict as it is.
    """
    from sessions.sso import provider  # Needs the `sso` extra.

    # Whoever links an account must choose the identity, not get the one that the browser happens to have.
    address = provider.begin(request, purpose.model_dump(), ask_again=bool(purpose.link_to))
    return render(request, "sso/leaving.html", {"address": address})


def _finish_linking(request: HttpRequest, claims: Claims, purpose: _Purpose) -> HttpResponse:
    if request.user.pk != purpose.link_to:
        raise SignOnError("You are no longer signed in to the account that you set out to link.")
    user = access.signed_in(request)
    if access.is_linked(user):
        raise SignOnError("Your account has been linked in the meantime.")
    try:
        identities.link_identity(user, claims, keep_sign_in=request.session.session_key)
    except IntegrityError:
        raise SignOnError("That identity or your account was linked a moment ago.") from None
    _sign_in(request, user)
    messages.success(request, "Your account is linked, and your other browsers are signed out.")
    return redirect("sso-link")


def _welcome_back(request: HttpRequest, user: User, claims: Claims, purpose: _Purpose) -> HttpResponse:
    if not user.is_active:
        raise SignOnError("Your account here is disabled.")
    groups.apply_groups(user, claims.groups)
    invitation = _invitation_of(purpose)
    if invitation and not invitation.project.memberships.filter(user=user).exists():
        key = invitations.accept_invitation(invitation, user)
        _sign_in(request, user)
        return joining.greet(request, invitation, key)
    if not access.projects_of(user).exists():
        raise _no_access(claims)
    _sign_in(request, user)
    return joining.already_in(request, invitation.project) if invitation else _go_on(purpose)


def _sign_in(request: HttpRequest, user: User) -> None:
    """Sign in for a limited time, since groups are only read at a sign-in."""
    login(request, user)
    request.session.pop(_NEWCOMER, None)
    request.session.set_expiry(timedelta(hours=settings.CONFIG.oidc_session_hours))
    request.session.clear_expired()


def _go_on(purpose: _Purpose) -> HttpResponse:
    return HttpResponseRedirect(purpose.next_url or resolve_url("board"))


def _invitation_of(purpose: _Purpose) -> Invitation | None:
    if purpose.invitation is None:
        return None
    if (invitation := invitations.invitation_numbered(purpose.invitation)) is None:
        raise SignOnError(_INVITATION_ENDED)
    return invitation


def _no_access(claims: Claims) -> SignOnError:
    cause = "none of your groups gives access here" if claims.groups else "named no groups"
    return SignOnError(
        f"The provider knows you, but {cause}. Ask an owner for an invitation. "
        "If you have an account here that is not linked yet, sign in to it another way and link it."
    )
