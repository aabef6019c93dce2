import subprocess
import sys

import pytest

from tests.support.processes import scratch_environment
from todoboard import sso_config
from todoboard.config import Config, ConfigError

WHOLE = {"OIDC_ISSUER": "https://issuer.test/", "OIDC_CLIENT_ID": "board", "OIDC_CLIENT_SECRET": "hush"}


@pytest.fixture
def read(monkeypatch):
    def config(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"TODOBOARD_{name}", value)
        return Config.from_environment()

    return config


@pytest.mark.parametrize(
    ("variables", "error"),
    [
        (WHOLE | {"OIDC_CLIENT_SECRET": ""}, "half set up. Set TODOBOARD_OIDC_CLIENT_SECRET too"),
        ({"OIDC_GROUPS": "{}"}, "Set TODOBOARD_OIDC_ISSUER, .* or unset TODOBOARD_OIDC_GROUPS"),
        ({"PASSWORDS": "off"}, "With passwords off, people need single sign-on"),
        (WHOLE | {"OIDC_ISSUER": "http://issuer.test"}, "TODOBOARD_OIDC_ISSUER: give an https address"),
        (WHOLE | {"OIDC_ISSUER": "https://[issuer"}, "TODOBOARD_OIDC_ISSUER: give an https address"),
        (WHOLE | {"OIDC_ISSUER": "https://issuer.test/.well-known/openid-configuration"}, "the issuer itself"),
        (WHOLE | {"OIDC_GROUPS": "eng=web"}, "TODOBOARD_OIDC_GROUPS: give JSON"),
        (WHOLE | {"OIDC_GROUPS": '{"eng": {"web": "admin"}}'}, "A role is viewer, reviewer or owner"),
    ],
)
def test_a_wrong_setting_is_named_with_its_cure(read, variables, error):
    with pytest.raises(ConfigError, match=error):
        read(**variables)


def test_a_missing_extra_is_named(read, monkeypatch):
    monkeypatch.setattr(sso_config, "find_spec", lambda name: None)
    with pytest.raises(ConfigError, match="EXTRA=sso"):
        read(**WHOLE)


def test_the_issuer_is_kept_to_the_letter_and_the_secret_is_not_shown(read):
    config = read(**WHOLE)
    assert (config.oidc_issuer, "hush" in repr(config)) == ("https://issuer.test/", False)


def test_a_server_without_it_imports_none_of_its_libraries(tmp_path):
    script = "import sys, todoboard.asgi, sessions.views.sso; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], env=scratch_environment(tmp_path), capture_output=True)
    imported = set(done.stdout.decode().split())
    assert ("sessions.views.sso" in imported, imported & {"allauth", "oauthlib", "requests"}) == (True, set())
