"""Middleware that makes every form safe to send twice, as after a double click or a lost answer.

Django masks the CSRF token anew for each page, so a form's fields name one submission of one rendered form. The first
request with those fields runs the view. Any other waits for it, and gets the same answer, with the same cookies.
A script that sends one form many times names each submission itself, in the field `submission`.
Only a form's latest answer is kept: someone who goes back, picks B, goes back and picks A again means A.
"""

import base64
import time
from dataclasses import dataclass
from datetime import timedelta
from http.cookies import SimpleCookie
from typing import Self

import orjson
from cryptography.fernet import Fernet
from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from sessions.middleware import View
from sessions.models import FormSubmission

REMEMBERED_FOR = timedelta(days=1)
ABANDONED_AFTER = timedelta(minutes=2)
"""A submission that has no answer by then is taken to have died with its process."""

_PATIENCE_SECONDS = 20
_POLL_SECONDS = 0.1
_TOKEN_FIELD = "csrfmiddlewaretoken"
_HALF_DIGEST = 32
_DONE = frozenset({204, 302, 303})
_BUSY = {"title": "Still being handled", "detail": "This form was sent a moment ago. Reload to see how it went."}


class Confirmation(HttpResponse):
    """A page which says that a form's work is done. Any other page is taken to be the form again, with its errors."""


def once_per_submission(get_response: View) -> View:
    """List it before the session and CSRF middleware: it keeps their cookies, which signing in changes."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if (submission := _Submission.of(request)) is None:
            return get_response(request)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not submission.claim():
            if sealed := submission.row.values_list("answer", flat=True).first():
                return submission.answer_from(sealed) or get_response(request)
            if time.monotonic() > deadline:
                return HttpResponse(render_to_string("error.html", _BUSY), status=409)
            time.sleep(_POLL_SECONDS)
        response = get_response(request)  # Django has already turned any exception into a response.
        if response.status_code in _DONE or isinstance(response, Confirmation):
            submission.keep(response)
        else:
            submission.row.delete()
        return response

    return middleware


@dataclass(frozen=True)
class _Submission:
    form: str
    """Names the rendered form, whatever was typed into it."""
    digest: str
    """Starts with `form`."""
    cipher: Fernet
    """An answer's cookies may hold a sign-in or a new API key. Its key comes from the form, which is not stored."""
    sign_in: str

    @classmethod
    def of(cls, request: HttpRequest) -> Self | None:
        # A shorter token is the cookie's own, unmasked, which is the same for every submission.
        if request.method != "POST" or len(request.POST.get(_TOKEN_FIELD, "")) != CSRF_TOKEN_LENGTH:
            return None
        fields = dict(request.POST.lists())
        token = fields.pop(_TOKEN_FIELD)
        origin = [request.get_full_path(), request.POST.get("submission") or token]
        content = [origin, sorted(fields.items())]
        form = _keyed_digest("form", origin).hex()[:_HALF_DIGEST]
        digest = form + _keyed_digest("name", content).hex()[:_HALF_DIGEST]
        cipher = Fernet(base64.urlsafe_b64encode(_keyed_digest("key", content)))
        return cls(form, digest, cipher, request.COOKIES.get(settings.SESSION_COOKIE_NAME, ""))

    @property
    def row(self) -> QuerySet[FormSubmission]:
        return FormSubmission.objects.filter(pk=self.digest)

    def claim(self) -> bool:
        """Of several requests, in however many processes, one gets True."""
        now = timezone.now()
        over = Q(started_at__lt=now - REMEMBERED_FOR) | Q(
            pk=self.digest, answer="", started_at__lt=now - ABANDONED_AFTER
        )
        if self.row.exclude(over).exists():
            return False
        try:
            with transaction.atomic():
                FormSubmission.objects.filter(over).delete()
                FormSubmission.objects.create(digest=self.digest, started_at=now)
        except IntegrityError:
            return False
        return True

    def keep(self, response: HttpResponse) -> None:
        """Store the answer, in place of those that the same form got for other values."""
        FormSubmission.objects.filter(digest__startswith=self.form).exclude(answer="").delete()
        self.row.update(answer=self._sealed(response))

    def _sealed(self, response: HttpResponse) -> str:
        new_sign_in = response.cookies.get(settings.SESSION_COOKIE_NAME)
        answer = {
            "status": response.status_code,
            "headers": dict(response.headers),
            "content": response.text,
            "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
            "sign_ins": [self.sign_in, new_sign_in.value if new_sign_in else self.sign_in],
        }
        return self.cipher.encrypt(orjson.dumps(answer)).decode()

    def answer_from(self, sealed: str) -> HttpResponse | None:
        """The first answer. Under another sign-in there is none, unless it says nothing but "done"."""
        answer = orjson.loads(self.cipher.decrypt(sealed))
        if not any(constant_time_compare(self.sign_in, each) for each in answer["sign_ins"]):
            return HttpResponse(status=204) if answer["status"] == 204 else None
        response = HttpResponse(answer["content"], status=answer["status"], headers=answer["headers"])
        for cookie in answer["cookies"]:
            response.cookies.update(SimpleCookie(cookie))
        return response


def _keyed_digest(use: str, value: object) -> bytes:
    return salted_hmac(f"{__name__}.{use}", ascii(value), algorithm="sha256").digest()
