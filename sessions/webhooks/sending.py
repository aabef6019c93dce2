"""Sending one signed webhook request."""

import asyncio
import time
from collections.abc import Mapping
from datetime import timedelta
from functools import cache
from ssl import SSLContext

import httpx
from django.utils.http import parse_http_date_safe

from sessions.webhooks import addresses
from sessions.webhooks.addresses import Address, UndeliverableError
from sessions.webhooks.signing import signed_headers

TIMEOUT_SECONDS = 15

_CONNECT_SECONDS = 4
_LONGEST_DELAY_SECONDS = 6 * 3600


def send(address: str, secret: str, message_id: str, body: bytes, own_headers: Mapping[str, str] | None = None) -> None:
    """POST a signed body. Raises `UndeliverableError` unless the receiver answers 2xx."""
    url = addresses.parse(address)
    headers = {
        "Host": url.netloc.decode(),
        "User-Agent": "todoboard",
        "Content-Type": "application/json",
        **(own_headers or {}),
        **signed_headers(secret, message_id, body),
    }
    allowed = addresses.resolve(url)
    try:
        # httpx only limits each read, which a receiver that trickles its answer would never exceed.
        status, retry_after = asyncio.run(asyncio.wait_for(_post(url, allowed, headers, body), TIMEOUT_SECONDS))
    except TimeoutError:
        raise UndeliverableError(f"{url.host} did not answer within {TIMEOUT_SECONDS} s.") from None
    except httpx.HTTPError:
        raise UndeliverableError(f"{url.host} broke off, or did not answer in HTTP.") from None
    if status == httpx.codes.GONE:
        raise UndeliverableError(f"{url.host} answered 410: the address is gone. Set a new one.", is_final=True)
    if not httpx.codes.is_success(status):
        hint = " Redirects are not followed." if httpx.codes.is_redirect(status) else ""
        raise UndeliverableError(f"{url.host} answered {status}.{hint}", retry_after=_delay_in(retry_after))


def _delay_in(retry_after: str) -> timedelta | None:
    """The header holds seconds or a date."""
    if retry_after.isascii() and retry_after.isdecimal():
        seconds = float(retry_after)
    elif moment := parse_http_date_safe(retry_after):
        seconds = moment - time.time()
    else:
        return None
    return timedelta(seconds=min(max(seconds, 0), _LONGEST_DELAY_SECONDS))


async def _post(url: httpx.URL, allowed: list[Address], headers: dict[str, str], body: bytes) -> tuple[int, str]:
    """POST, and return the status and `Retry-After`. The body is never read, so a webhook cannot fetch data."""
    timeout = httpx.Timeout(None, connect=_CONNECT_SECONDS)
    certificate_name = {"sni_hostname": url.raw_host.decode()}
    # A proxy from the environment would be the one to choose where the request goes.
    async with httpx.AsyncClient(verify=_tls(), timeout=timeout, trust_env=False, follow_redirects=False) as client:
        for address in allowed:
            pinned = url.copy_with(host=str(address))
            try:
                async with client.stream(
                    "POST", pinned, headers=headers, content=body, extensions=certificate_name
                ) as answer:
                    return answer.status_code, answer.headers.get("Retry-After", "")
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
    raise UndeliverableError(f"Could not connect to {url.host}, or its certificate is not valid.")


@cache
def _tls() -> SSLContext:
    return httpx.create_ssl_context()
