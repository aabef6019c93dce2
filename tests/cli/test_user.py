import pytest

from tests.support.server import PASSWORD


def create(server, name, password):
    return server.run("user", "create", name, "--role", "viewer", "--password-stdin", stdin=password)


def test_a_weak_password_gets_a_warning_and_an_empty_one_is_refused(server):
    strong, weak, empty = (create(server, f"user-{len(text)}", text) for text in (PASSWORD, "secret\r\n", "\n"))
    assert (strong.returncode, strong.stderr) == (0, "")
    assert (weak.returncode, "too short" in weak.stderr) == (0, True)
    assert (empty.returncode, "empty" in empty.stderr) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "password"),
    [
        (b"login Ren\xe9", b""),
        (b"key create --scope read --project caf\xe9", b""),
        (b"user create Ren\xe9 --role viewer --password-stdin", PASSWORD.encode()),
        (b"user create rene --role viewer --password-stdin", b"mot de passe \xe9l\xe9gant"),
    ],
)
def test_text_in_another_encoding_gets_one_line(server, arguments, password):
    done = server.run(*arguments.split(), stdin=password)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert "not valid UTF-8" in done.stderr
