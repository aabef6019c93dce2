from tests.client.fixtures import machine  # noqa: F401
