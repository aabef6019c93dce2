"""Rate limiting of password attempts, designed so that an attacker cannot lock the real user out.

A browser that has signed in before keeps a signed cookie, and has its own counter for that username. All other browsers
share one counter. IP addresses are not used, so neither a proxy nor many addresses change the limit.
"""

import secrets
from datetime import timedelta
from math import ceil

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from sessions.models import SignInThrottle, User

ATTEMPTS = 10
WINDOW = timedelta(minutes=15)

_COOKIE = "todoboard_browser"
_COOKIE_LIFE = timedelta(days=365)


class Throttle:
    """The attempt counter for one username in one browser."""

    def __init__(self, request: HttpRequest, username: str) -> None:
        user = User.objects.filter(username=username).first()
        browser = user and request.get_signed_cookie(_COOKIE, None, _salt_of(user), _COOKIE_LIFE)
        # Keyed, because people sometimes type their password as their name.
        self.digest = salted_hmac(__name__, f"{browser or ''}:{username}", algorithm="sha256").hexdigest()

    @transaction.atomic
    def take_attempt(self) -> None:
        """Count an attempt, or raise at the limit. Call it before the password check, so parallel guesses count."""
        now = timezone.now()
        SignInThrottle.objects.filter(ends_at__lte=now).delete()
        locked = SignInThrottle.objects.select_for_update()
        row, _ = locked.get_or_create(digest=self.digest, defaults={"ends_at": now + WINDOW})
        if row.attempts >= ATTEMPTS:
            minutes = ceil((row.ends_at - now) / timedelta(minutes=1))
            raise ValidationError(
                f"Too many wrong passwords for this name. Try again in {minutes} min, "
                "or in a browser that you have signed in with before.",
                code="throttled",
            )
        row.attempts += 1
        row.save()

    def reset(self) -> None:
        SignInThrottle.objects.filter(pk=self.digest).delete()


def remember_browser(response: HttpResponse, user: User) -> None:
    """Set the cookie that gives this browser its own attempt counter."""
    response.set_signed_cookie(
        _COOKIE,
        secrets.token_hex(16),
        _salt_of(user),
        max_age=_COOKIE_LIFE,
        path="/accounts/",
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def _salt_of(user: User) -> str:
    """The cookie's salt. It changes with the password, which invalidates all earlier cookies."""
    return user.get_session_auth_hash()
