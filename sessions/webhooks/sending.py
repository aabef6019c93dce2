"""Sending one signed webhook request."""

import asyncio
from functools import cache
from ssl import SSLContext

import httpx

from sessions.webhooks import addresses
from sessions.webhooks.addresses import Address, UndeliverableError
from sessions.webhooks.signing import signed_headers

TIMEOUT_SECONDS = 15

_CONNECT_SECONDS = 4


def send(address: str, secret: str, message_id: str, body: bytes) -> None:
    """POST a signed body. Raises `UndeliverableError` unless the receiver answers 2xx."""
    url = addresses.parse(address)
    headers = {
        "Host": url.netloc.decode(),
        "User-Agent": "todoboard",
        "Content-Type": "application/json",
        **signed_headers(secret, message_id, body),
    }
    allowed = addresses.resolve(url)
    try:
        # httpx only limits each read, which a receiver that trickles its answer would never exceed.
        status = asyncio.run(asyncio.wait_for(_post(url, allowed, headers, body), TIMEOUT_SECONDS))
    except TimeoutError:
        raise UndeliverableError(f"{url.host} did not answer within {TIMEOUT_SECONDS} s.") from None
    except httpx.HTTPError:
        raise UndeliverableError(f"{url.host} broke off, or did not answer in HTTP.") from None
    if not httpx.codes.is_success(status):
        hint = " Redirects are not followed." if httpx.codes.is_redirect(status) else ""
        raise UndeliverableError(f"{url.host} answered {status}.{hint}")


async def _post(url: httpx.URL, allowed: list[Address], headers: dict[str, str], body: bytes) -> int:
    """POST and return the status. The response body is never read, so a webhook cannot be used to fetch data."""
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
                    return answer.status_code
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
    raise UndeliverableError(f"Could not connect to {url.host}, or its certificate is not valid.")


@cache
def _tls() -> SSLContext:
    return httpx.create_ssl_context()
