"""Host and Origin checks, for the routes and sockets that do not pass through Django's middleware."""

from django.conf import settings
from django.http import HttpRequest
from django.http.request import split_domain_port, validate_host


def is_our_host(host: str) -> bool:
    domain, _ = split_domain_port(host)
    return bool(domain) and validate_host(domain, settings.ALLOWED_HOSTS)


def is_our_origin(origin: str, host: str) -> bool:
    """Whether an Origin header names this server. The port must match, because cookies ignore ports."""
    return is_our_host(host) and origin in (settings.CONFIG.public_url, f"http://{host}", f"https://{host}")


def origin_of(request: HttpRequest) -> str:
    """The scheme and host for links that leave the page."""
    return settings.CONFIG.public_url or f"{request.scheme}://{request.get_host()}"
