import os

import pytest

from tests.support.server import TODOBOARD
from todoboard.client import local_server, settings
from todoboard.client.connection import Connection, find_connection, own_command
from todoboard.client.errors import ClientError, NoConnectionError

pytestmark = pytest.mark.usefixtures("machine")


def test_the_environment_comes_before_connect_and_connect_before_the_local_server(tmp_path, monkeypatch):
    local_server.save(str(tmp_path / "data"), "http://127.0.0.1:1", "local")
    assert find_connection().key == "local"

    settings.save({"url": "https://saved.test", "key": "saved"})
    assert find_connection().key == "saved"

    monkeypatch.setenv("TODOBOARD_URL", "https://set.test/")
    monkeypatch.setenv("TODOBOARD_KEY", "set")
    assert find_connection() == Connection("https://set.test", "set")


def test_a_key_is_never_paired_with_another_server(monkeypatch):
    settings.save({"url": "https://saved.test", "key": "saved"})
    monkeypatch.setenv("TODOBOARD_URL", "https://set.test")
    with pytest.raises(NoConnectionError, match=r"No key is known for https://set\.test"):
        find_connection()

    monkeypatch.setenv("TODOBOARD_KEY", "set")
    assert find_connection("https://saved.test/").key == "saved"
    with pytest.raises(NoConnectionError):
        find_connection("https://third.test")


@pytest.mark.parametrize(("url", "key"), [("board.test", "key"), ("https://board.test", "two\nlines")])
def test_a_bad_address_or_key_is_refused(url, key):
    with pytest.raises(NoConnectionError):
        Connection(url, key)


def test_settings_from_a_newer_release_are_not_guessed_at():
    settings.save({"version": 2})

    with pytest.raises(ClientError, match="newer todoboard"):
        find_connection()


def test_the_command_is_short_only_if_path_finds_this_installation(tmp_path, monkeypatch):
    (tmp_path / "todoboard").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert own_command() == TODOBOARD

    monkeypatch.setenv("PATH", os.path.dirname(TODOBOARD))
    assert (own_command(), own_command(full_path=True)) == ("todoboard", TODOBOARD)
