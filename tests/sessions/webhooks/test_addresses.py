"""Addresses are only classified here. The one that is ever connected to is the test's own receiver."""

import socket
import ssl
import subprocess
import threading
from ipaddress import ip_address

import pytest

from sessions.webhooks import addresses, sending, signing
from sessions.webhooks.addresses import UndeliverableError
from tests.sessions.webhooks.receiver import Receiver

PRIVATE = """
    0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 127.9.9.9 168.63.129.16 169.254.0.1 172.16.0.1 192.0.0.192 192.168.1.1
    198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:127.0.0.1 ::ffff:0:10.0.0.1
    64:ff9b::10.0.0.1 64:ff9b:1::1 2001::1 2002:7f00:1::1 fc00::1 fd00::1 fe80::1 fec0::1 ff0e::1
""".split()  # noqa: SIM905


def send(url):
    sending.send(url, signing.new_secret(), "1", b"{}")


@pytest.mark.parametrize("address", PRIVATE)
def test_an_address_that_is_not_on_the_internet_is_not_allowed(address):
    assert not addresses.is_allowed(ip_address(address))


@pytest.mark.parametrize("address", ["52.1.2.3", "172.32.0.1", "2600:1f18::1", "64:ff9b::52.1.2.3"])
def test_a_public_address_is_allowed(address):
    assert addresses.is_allowed(ip_address(address))


def test_the_operator_opens_only_the_networks_that_they_name(allow):
    allow("10.0.0.0/8")
    assert [address for address in PRIVATE if addresses.is_allowed(ip_address(address))] == ["10.1.2.3"]


@pytest.mark.parametrize(
    "text", ["", "file:///etc/hosts", "http://", "http://a:99999", "http://a:x", "http://xn--/", "a"]
)
def test_only_web_addresses_are_taken(text):
    with pytest.raises(UndeliverableError):
        addresses.parse(text)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "127.1", "0x7f.1", "[::ffff:127.0.0.1]"])
def test_loopback_is_refused_in_any_spelling(host):
    with pytest.raises(UndeliverableError, match="private address"):
        addresses.resolve(addresses.parse(f"http://{host}/"))


def test_nothing_reaches_a_private_receiver_until_it_is_allowed(receiver, allow):
    with pytest.raises(UndeliverableError, match="TODOBOARD_WEBHOOK_NETWORKS"):
        send(receiver.url)
    assert receiver.requests == []
    allow("127.0.0.1")
    send(receiver.url)
    assert receiver.messages == [{}]


@pytest.fixture
def lookups(monkeypatch, allow):
    """Every name means the receiver, and is noted."""
    names, real = [], socket.getaddrinfo

    def look_up(host, *arguments, **options):
        names.append(host)
        return real("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    allow("127.0.0.1")
    return names


def test_the_name_is_resolved_once_so_it_cannot_change_after_the_check(receiver, lookups):
    send(f"http://hooks.test:{receiver.server_port}/")
    assert lookups == [b"hooks.test"]
    assert receiver.requests[0][0]["Host"] == f"hooks.test:{receiver.server_port}"


def test_the_certificate_is_checked_against_the_name(lookups, tmp_path, monkeypatch):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=hooks.test -addext subjectAltName=DNS:hooks.test"
    subprocess.run([*request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with Receiver(tls) as receiver:
        with pytest.raises(UndeliverableError, match="certificate"):
            send(f"https://hooks.test:{receiver.server_port}/")
        monkeypatch.setattr(sending, "_tls", lambda: ssl.create_default_context(cafile=certificate))
        with pytest.raises(UndeliverableError, match="certificate"):
            send(f"https://other.test:{receiver.server_port}/")
        send(f"https://hooks.test:{receiver.server_port}/")
        assert receiver.messages == [{}]


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_not_followed(receiver, allow, status):
    allow("127.0.0.1")
    receiver.status = status
    with pytest.raises(UndeliverableError, match="Redirects are not followed"):
        send(receiver.url)
    assert len(receiver.requests) == 1


def test_a_proxy_in_the_environment_is_not_used(receiver, allow, monkeypatch):
    allow("127.0.0.1")
    with Receiver() as proxy:
        monkeypatch.setenv("ALL_PROXY", f"http://127.0.0.1:{proxy.server_port}")
        send(receiver.url)
        assert (len(receiver.requests), proxy.requests) == (1, [])


def test_a_receiver_that_never_answers_is_given_up_on(receiver, allow, monkeypatch):
    allow("127.0.0.1")
    monkeypatch.setattr(sending, "TIMEOUT_SECONDS", 0.2)
    receiver.before_answering = (done := threading.Event()).wait
    with pytest.raises(UndeliverableError, match="did not answer"):
        send(receiver.url)
    done.set()
