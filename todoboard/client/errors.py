"""The client's exceptions. Each message names the cause and the fix, and is fit to print."""


class ClientError(Exception):
    pass


class NoConnectionError(ClientError):
    """No server and key are known."""


class DeliveryError(ClientError):
    """The events may not have been stored. Sending them again is safe."""


class ServerAwayError(DeliveryError):
    """The server is down, unreachable or overloaded."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class KeyRefusedError(DeliveryError):
    """The key is unknown, revoked or not a write key."""


class HungUpError(Exception):
    """The caller no longer wanted the server's reply."""
