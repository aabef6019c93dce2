import gc
import ssl

import httpx
import pytest
import trustme

from tests.client.stand_in import accept, stand_in
from tests.support.server import free_port
from todoboard.client.connection import Connection
from todoboard.client.delivery import Delivery
from todoboard.client.errors import DeliveryError, KeyRefusedError, ServerAwayError


def notes(count, text="note"):
    return [{"session": "s", "type": "message", "role": "user", "text": text, "id": str(n)} for n in range(count)]


def send(url, events, key="key", **options):
    with Delivery(Connection(url, key), **options) as delivery:
        return delivery.send(events)


def test_the_receipt_counts_across_batches_and_names_the_rejected_event(project):
    events = notes(620)
    events[610]["role"] = "nobody"

    receipt = send(project.server.url, [*events, events[0]], project.write_key)

    assert (receipt.accepted, receipt.duplicates) == (619, 1)
    assert [(rejection.index, rejection.error.split(":")[0]) for rejection in receipt.rejected] == [(610, "role")]


def test_a_refused_key_differs_from_a_server_that_is_away(project):
    with pytest.raises(KeyRefusedError):
        send(project.server.url, notes(1), project.read_key)
    with pytest.raises(ServerAwayError):
        send(f"http://127.0.0.1:{free_port()}", notes(1))


def test_batches_share_one_connection_and_skip_the_proxy_for_loopback(monkeypatch):
    with stand_in() as server, stand_in() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        send(server.url, notes(12, "." * 900_000))

    assert (len(server.requests), len({request["port"] for request in server.requests})) == (3, 1)
    assert proxy.requests == []


def test_a_certificate_is_verified_on_loopback_too(monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with stand_in(tls=tls) as server, authority.cert_pem.tempfile() as trusted:
        with pytest.raises(ServerAwayError, match="CERTIFICATE_VERIFY_FAILED"):
            send(server.url, notes(1))
        monkeypatch.setenv("SSL_CERT_FILE", trusted)

        assert send(server.url, notes(1)).accepted == 1


def test_a_delivered_body_is_freed_without_the_garbage_collector():
    """An import seldom runs it, and would grow by all that it has sent since."""
    gc.collect()
    gc.disable()
    try:
        with stand_in() as server:
            send(server.url, notes(12, "." * 900_000))
        kept = [each for each in gc.get_objects() if type(each) is httpx.Request and server.url in str(each.url)]
    finally:
        gc.enable()

    assert (len(server.requests), kept) == (3, [])


def test_a_busy_server_is_tried_again_within_our_patience():
    answers = [(503, {}, {"Retry-After": "0"}), accept(notes(1)), (503, {}, {"Retry-After": "40"})]
    with stand_in(lambda events: answers.pop(0)) as server:
        assert send(server.url, notes(1)).accepted == 1
        with pytest.raises(ServerAwayError) as away:
            send(server.url, notes(1), patience=5)

    assert away.value.retry_after == 40


def test_an_event_that_a_proxy_finds_too_large_costs_only_itself():
    with stand_in(lambda events: (413, {}, {}) if any(e["id"] == "2" for e in events) else accept(events)) as server:
        receipt = send(server.url, notes(5))

    assert [event["id"] for _, event in server.stored] == ["0", "1", "3", "4"]
    assert [rejection.index for rejection in receipt.rejected] == [2]


@pytest.mark.parametrize(
    "answer", [(400, {}, {}), (404, {}, {}), (200, {"a": "page"}, {}), (307, {}, {"Location": "/"})]
)
def test_no_event_is_given_up_when_the_fault_is_not_its_own(answer):
    with stand_in(lambda events: answer) as server, pytest.raises(DeliveryError):
        send(server.url, notes(2))
