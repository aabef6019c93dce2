"""Posts events to a server, in order and within its limits."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import httpx
import orjson

from todoboard.client.connection import Connection
from todoboard.client.direct import direct_transport
from todoboard.client.errors import DeliveryError, KeyRefusedError, ServerAwayError
from todoboard.events.cleaning import TooDeepError
from todoboard.events.limits import MAX_BODY_BYTES, MAX_EVENTS, MIB
from todoboard.events.screening import cleaned_json
from todoboard.events.types import RawEvent

_ENVELOPE = b'{"events":[%b]}'
_BUSY = frozenset({429, 503})
_ABOUT_THE_BODY = frozenset({400, 413, 422})

_Batch = list[tuple[int, bytes]]


class Batching(NamedTuple):
    events: int
    encoded_bytes: int
    headers: dict[str, str]


SMALL = Batching(500, 4 * MIB, {})
"""What the server's writer takes in one commit without holding up live agents."""
BULK = Batching(MAX_EVENTS, 6 * MIB, {"Todoboard-History": "1"})
"""For whole sessions, which the server folds in other processes."""


@dataclass(frozen=True, slots=True)
class Rejection:
    index: int
    """The event's position among those given to `send`."""
    error: str


@dataclass(slots=True)
class Receipt:
    accepted: int = 0
    duplicates: int = 0
    rejected: list[Rejection] = field(default_factory=list)


class Delivery:
    """One kept-alive connection. `patience` is how many seconds to go on retrying a server that says it is busy."""

    def __init__(self, connection: Connection, *, patience: float = 60, timeout: float = 60) -> None:
        self.connection = connection
        self._patience = patience
        try:
            self._url = httpx.URL(f"{connection.url}/api/v1/events")
            self._http = httpx.Client(
                headers={"Authorization": f"Bearer {connection.key}", "Content-Type": "application/json"},
                timeout=httpx.Timeout(timeout, connect=min(timeout, 5)),
                transport=direct_transport(self._url),
            )
        except (httpx.InvalidURL, ValueError, ImportError, OSError) as error:
            raise DeliveryError(f"Cannot use {connection.url}: {error}. Check it, and any proxy settings.") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def check(self) -> None:
        """Raise unless the server is there and takes the key. Stores nothing."""
        answer = self._post([], {})
        if answer.status_code != httpx.codes.OK:
            raise self._unexpected(answer)
        self._count(answer, [], Receipt())

    def report_import(self, done: int, total: int) -> None:
        """Tell the board how many files an import has sent. Any trouble shows in the import's own requests."""
        with suppress(httpx.RequestError):
            self._http.post(self._url, content=_ENVELOPE % b"", headers={"Todoboard-Import": f"{done}/{total}"})

    def send(self, events: Iterable[RawEvent], batching: Batching = SMALL) -> Receipt:
        """Redact and post events, and return once all are stored or rejected. Raises `DeliveryError`."""
        receipt = Receipt()
        for batch in _batches(_encode(events, receipt), batching):
            self._send_batch(batch, receipt, batching.headers)
        receipt.rejected.sort(key=lambda rejection: rejection.index)
        return receipt

    def _send_batch(self, batch: _Batch, receipt: Receipt, headers: dict[str, str]) -> None:
        answer = self._post(batch, headers)
        if answer.status_code == httpx.codes.OK:
            self._count(answer, batch, receipt)
        elif answer.status_code not in _ABOUT_THE_BODY:
            raise self._unexpected(answer)
        elif len(batch) > 1:  # A proxy may have a lower limit than the server.
            self._send_batch(batch[: len(batch) // 2], receipt, headers)
            self._send_batch(batch[len(batch) // 2 :], receipt, headers)
        else:
            self.check()  # The event is to blame only if a request without it passes.
            receipt.rejected.append(Rejection(batch[0][0], detail_of(answer)))

    def _post(self, batch: _Batch, headers: dict[str, str]) -> httpx.Response:
        body = _ENVELOPE % b",".join(encoded for _, encoded in batch)
        deadline = time.monotonic() + self._patience
        while (answer := self._request(body, headers)).status_code in _BUSY:
            pause = _retry_after(answer)
            if time.monotonic() + pause > deadline:
                raise ServerAwayError(f"{self.connection.url} is busy ({detail_of(answer)}). Try again later.", pause)
            time.sleep(pause)
        return answer

    def _request(self, body: bytes, headers: dict[str, str]) -> httpx.Response:
        try:
            try:
                answer = self._http.post(self._url, content=body, headers=headers)
            except (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError):
                # The server may just have closed an idle connection.
                answer = self._http.post(self._url, content=body, headers=headers)
        except httpx.RequestError as error:
            raise ServerAwayError(
                f"Cannot reach {self.connection.url} ({error or type(error).__name__}). "
                "Check the address, and that `todoboard serve` is running there."
            ) from None
        # A response and its spent stream refer to each other, which would keep the body until a garbage collection.
        answer.stream = httpx.ByteStream(answer.content)
        return answer

    def _count(self, answer: httpx.Response, batch: _Batch, receipt: Receipt) -> None:
        try:
            counts = answer.json()
            receipt.accepted += counts["accepted"]
            receipt.duplicates += counts["duplicates"]
            receipt.rejected += [Rejection(batch[item["index"]][0], item["error"]) for item in counts["rejected"]]
        except (ValueError, LookupError, TypeError):
            raise DeliveryError(f"{self.connection.url} is not a todoboard server. Check the address.") from None

    def _unexpected(self, answer: httpx.Response) -> DeliveryError:
        url, detail = self.connection.url, detail_of(answer)
        if answer.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            return KeyRefusedError(f"{url} refused the key ({detail}).")
        if answer.is_server_error:
            return ServerAwayError(f"{url} failed ({detail}). See the server's log.")
        if answer.has_redirect_location:
            return DeliveryError(f"{url} redirects to {answer.headers['Location']!r}. Use the server's final address.")
        return DeliveryError(f"{url} did not take the events ({detail}). Check the address.")


def _encode(events: Iterable[RawEvent], receipt: Receipt) -> Iterator[tuple[int, bytes]]:
    for index, event in enumerate(events):
        try:
            encoded = cleaned_json(event)
        except (TooDeepError, orjson.JSONEncodeError) as error:
            receipt.rejected.append(Rejection(index, str(error)))
            continue
        if len(encoded) + len(_ENVELOPE) > MAX_BODY_BYTES:
            receipt.rejected.append(Rejection(index, f"the event is larger than {MAX_BODY_BYTES // MIB} MiB"))
        else:
            yield index, bytes(memoryview(encoded))  # A copy, since each result of orjson's keeps 8 kB or more.


def _batches(events: Iterable[tuple[int, bytes]], most: Batching) -> Iterator[_Batch]:
    batch: _Batch = []
    size = 0
    for index, encoded in events:
        if batch and (len(batch) == most.events or size + len(encoded) > most.encoded_bytes):
            yield batch
            batch, size = [], 0
        batch.append((index, encoded))
        size += len(encoded)
    if batch:
        yield batch


def _retry_after(answer: httpx.Response) -> float:
    seconds = answer.headers.get("Retry-After", "")
    return min(max(int(seconds), 0.1), 300) if seconds.isdecimal() else 1


def detail_of(answer: httpx.Response) -> str:
    """The server's own explanation, made safe for a terminal."""
    try:
        detail = str(answer.json()["detail"])
    except (ValueError, LookupError, TypeError):
        detail = answer.reason_phrase
    return f"{answer.status_code}: {''.join(filter(str.isprintable, detail[:500])).rstrip('.')}"
