import pytest


@pytest.fixture
def configure(settings):
    """Turns single sign-on on in this process, with these settings. Nothing reaches a provider."""

    def change(**values):
        settings.CONFIG = settings.CONFIG.model_copy(update={"oidc_issuer": "https://issuer.test", **values})

    return change
