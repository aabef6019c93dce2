from tests.support.server import PASSWORD


def create(server, name, password):
    return server.run("user", "create", name, "--role", "viewer", "--password-stdin", stdin=password)


def test_a_weak_password_gets_a_warning_and_an_empty_one_is_refused(server):
    strong, weak, empty = (create(server, f"user-{len(text)}", text) for text in (PASSWORD, "secret\r\n", "\n"))
    assert (strong.returncode, strong.stderr) == (0, "")
    assert (weak.returncode, "too short" in weak.stderr) == (0, True)
    assert (empty.returncode, "empty" in empty.stderr) == (1, True)
