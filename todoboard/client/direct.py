"""Lets httpx reach a server on this machine directly."""

from typing import Any

import httpx

from todoboard.client.loopback import is_loopback


def direct_transport(url: httpx.URL, **options: Any) -> httpx.HTTPTransport | None:
    """Given a transport, a client ignores the environment's proxies. Another machine's address gets none."""
    # Without TLS there is nothing to verify, and loading the certificates takes longer than a request.
    return httpx.HTTPTransport(verify=url.scheme == "https", **options) if is_loopback(url.host) else None
