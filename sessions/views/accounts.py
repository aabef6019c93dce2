"""Views for signing in and out, and for passwords."""

import time
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView, LogoutView
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET, require_http_methods

from sessions import access
from sessions.actions import passwords
from sessions.actions.accounts import redeem_sign_in_link
from sessions.actions.throttle import remember_browser
from sessions.forms.accounts import NewPasswordForm, PasswordChangeForm, SignInForm
from sessions.models import SignInLink
from sessions.signals import announce_access_change

require_form_methods = require_http_methods(["GET", "HEAD", "POST"])

_LINK_USED_AT = "sign_in_link_used_at"


def posted(request: HttpRequest) -> QueryDict | None:
    """A form's data. `request.POST or None` would take an empty submission for none at all."""
    return request.POST if request.method == "POST" else None


def must_give_password(request: HttpRequest) -> bool:
    """Whether changing how one signs in takes the current password. Not just after a sign-in link: it may be lost."""
    user = access.signed_in(request)
    came_by_link = time.time() - request.session.get(_LINK_USED_AT, 0) < SignInLink.life.total_seconds()
    return user.has_usable_password() and access.uses_password(user) and not came_by_link


class SignIn(LoginView):
    form_class = SignInForm
    template_name = "accounts/login.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        is_for_linking = settings.CONFIG.oidc_issuer and self.get_redirect_url() == reverse("sso-link")
        return super().get_context_data(is_for_linking=is_for_linking, **kwargs)

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not settings.CONFIG.passwords:
            return self.render_to_response(self.get_context_data(form=None), status=403)
        return super().post(request, *args, **kwargs)

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_valid(form)
        remember_browser(response, form.get_user())
        return response

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        status = 429 if form.has_error(NON_FIELD_ERRORS, "throttled") else 200
        return self.render_to_response(self.get_context_data(form=form), status=status)


class SignOut(LogoutView):
    def post(self, request: HttpRequest, *args: object, **kwargs: object) -> HttpResponse:
        response = super().post(request, *args, **kwargs)
        announce_access_change()
        return response


@login_not_required
@never_cache
@require_GET
def sign_in_link(request: HttpRequest, token: str) -> HttpResponse:
    response = redirect("board")
    if user := redeem_sign_in_link(token):
        login(request, user)
        request.session[_LINK_USED_AT] = time.time()
        remember_browser(response, user)
    # The browser that the first start opened has used the link, and its owner may click it too.
    return response if request.user.is_authenticated else render(request, "accounts/link_used.html", status=403)


@never_cache
@require_form_methods
@sensitive_post_parameters()
def change_password(request: HttpRequest) -> HttpResponse:
    user = access.signed_in(request)
    if not access.uses_password(user):
        return redirect("sso-link")
    asks_current = must_give_password(request)
    form = PasswordChangeForm(request, posted(request)) if asks_current else NewPasswordForm(user, posted(request))
    if not form.is_valid():
        return render(request, "accounts/password.html", {"form": form})
    passwords.set_password(user, form.cleaned_data["password1"], by=user)
    update_session_auth_hash(request, user)
    request.session.pop(_LINK_USED_AT, None)
    messages.success(request, "Your password is saved, and your other browsers are signed out.")
    response = redirect("password")
    remember_browser(response, user)
    return response


@login_not_required
@never_cache
@require_form_methods
@sensitive_post_parameters()
def reset_password(request: HttpRequest, token: str) -> HttpResponse:
    """The page behind a reset link. Only a POST uses the link up, so a chat program's preview does not."""
    if (reset := passwords.find_reset(token)) is None:
        return render(request, "accounts/link_ended.html", {"kind": "password link", "life": "a day"}, status=403)
    form = NewPasswordForm(reset.user, posted(request))
    if form.is_valid():
        try:
            passwords.redeem_reset(reset, form.cleaned_data["password1"])
        except ValidationError as error:
            form.add_error(None, error)
        else:
            login(request, reset.user)
            response = redirect("board")
            remember_browser(response, reset.user)
            return response
    return render(request, "accounts/reset.html", {"form": form, "reset": reset})
