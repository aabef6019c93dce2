"""Address checks for webhooks, which stop an owner from reaching the server's private network (SSRF)."""

import socket
from datetime import timedelta
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    import httpx

Address = IPv4Address | IPv6Address

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
_NOT_PUBLIC = [
    ip_network("168.63.129.16"),  # Azure's host agent, which only looks public.
    ip_network("192.0.0.0/24"),  # Older Pythons call most of it global.
    ip_network("2002::/16"),  # 6to4 tunnels to any IPv4 address.
]


class UndeliverableError(Exception):
    """A failed delivery. Owners see the message, so it never holds the URL's path, which is secret."""

    def __init__(self, message: str, *, retry_after: timedelta | None = None, is_final: bool = False) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        """How long the receiver asked to be left alone."""
        self.is_final = is_final


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address) and address not in _GLOBAL_UNICAST:
        inner = IPv4Address(address.packed[-4:]) if address in _NAT64 else address.ipv4_mapped
        return inner is not None and is_public(inner)
    return address.is_global and not address.is_multicast and not any(address in network for network in _NOT_PUBLIC)


def is_allowed(address: Address) -> bool:
    return is_public(address) or any(address in network for network in settings.CONFIG.webhook_networks)


def parse(text: str) -> "httpx.URL":
    import httpx  # Large, and a server with no webhook never needs it.

    try:
        url = httpx.URL(text)
        if url.scheme in ("http", "https") and url.host and (url.port is None or 0 < url.port < 2**16):
            return url
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise UndeliverableError("That is not a web address. Give one like https://hooks.example.com/abc.")


def resolve(url: "httpx.URL") -> list[Address]:
    """The host's allowed addresses. Connect to these and never to the name, which may answer differently next time."""
    try:
        found = socket.getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise UndeliverableError(f"The name {url.host} could not be resolved.") from None
    addresses = dict.fromkeys(ip_address(endpoint[0]) for *_, endpoint in found)
    if allowed := list(filter(is_allowed, addresses)):
        return allowed
    raise UndeliverableError(
        f"{url.host} is a private address. Whoever runs this server can allow it with TODOBOARD_WEBHOOK_NETWORKS."
    )
