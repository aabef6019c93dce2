"""A client of the read API."""

from collections.abc import Mapping, Sequence
from typing import Self, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from todoboard.client.connection import Connection
from todoboard.client.delivery import detail_of
from todoboard.client.direct import direct_transport
from todoboard.client.errors import ClientError

Document = TypeVar("Document", bound=BaseModel)

_TIMEOUT = httpx.Timeout(60, connect=5)
_GET_A_READ_KEY = "Set TODOBOARD_KEY to a read key: `todoboard key create --scope read` on the server prints one."


class ReadApi:
    """One kept-alive connection, with a read key."""

    def __init__(self, connection: Connection) -> None:
        self._url = connection.url
        try:
            self._http = httpx.Client(
                base_url=f"{connection.url}/api/v1/",
                headers={"Authorization": f"Bearer {connection.key}"},
                timeout=_TIMEOUT,
                transport=direct_transport(httpx.URL(connection.url)),
            )
        except (httpx.InvalidURL, ValueError, ImportError, OSError) as error:
            raise ClientError(f"Cannot use {connection.url}: {error}. Check it, and any proxy settings.") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.close()

    def get(self, path: str, kind: type[Document], query: Mapping[str, str | Sequence[str]] | None = None) -> Document:
        """Fetch a document. Raises `ClientError`."""
        try:
            answer = self._http.get(path, params=query)
        except httpx.RequestError as error:
            raise ClientError(
                f"Cannot reach {self._url} ({error or type(error).__name__}). "
                "Check the address, and that `todoboard serve` is running there."
            ) from None
        if answer.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            raise ClientError(f"{self._url} refused the key ({detail_of(answer)}). {_GET_A_READ_KEY}")
        if answer.status_code == httpx.codes.NOT_FOUND:
            raise ClientError(f"{self._url} has no /api/v1/{path}. Check the address, or upgrade that server.")
        if answer.status_code != httpx.codes.OK:
            raise ClientError(f"{self._url} could not answer ({detail_of(answer)}).")
        try:
            return kind.model_validate_json(answer.content)
        except ValidationError:
            raise ClientError(f"Cannot read the answer of {self._url}. Check the address, or upgrade.") from None
