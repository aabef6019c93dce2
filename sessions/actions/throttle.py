"""Limits guesses at a password, without letting the guesser lock its owner out.

A browser in which someone has signed in keeps a signed cookie, and has a count of its own for that name. All other
browsers share one. No address is used, so a proxy changes nothing, and a thousand addresses gain nothing.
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
    def __init__(self, request: HttpRequest, username: str) -> None:
        user = User.objects.filter(username=username).first()
        browser = user and request.get_signed_cookie(_COOKIE, None, _salt_of(user), _COOKIE_LIFE)
        # Keyed, because people sometimes type their password as their name.
        self.digest = salted_hmac(__name__, f"{browser or ''}:{username}", algorithm="sha256").hexdigest()

    @transaction.atomic
    def take_attempt(self) -> None:
        """Call it before checking the password, so that guesses made all at once count too."""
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

    def forgive(self) -> None:
        SignInThrottle.objects.filter(pk=self.digest).delete()


def remember_browser(response: HttpResponse, user: User) -> None:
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
    """Changes with the password, so that whoever once knew it has no stock of cookies left."""
    return user.get_session_auth_hash()
