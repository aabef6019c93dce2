from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from sessions.actions.accounts import redeem_sign_in_link


@login_not_required
@never_cache
@require_GET
def sign_in_link(request: HttpRequest, token: str) -> HttpResponse:
    if user := redeem_sign_in_link(token):
        login(request, user)
    # The browser that the first start opened has used the link, and its owner may click it too.
    if request.user.is_authenticated:
        return redirect("board")
    return render(request, "accounts/link_used.html", status=403)
