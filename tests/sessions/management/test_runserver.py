import subprocess
import sys

from tests.support.database import MANAGE
from tests.support.server import Server
from tests.support.waiting import eventually


def test_the_development_server_starts_on_an_empty_folder_and_says_how_to_sign_in(tmp_path):
    with Server(tmp_path, cold=True) as server, server.log.open("wb") as log:
        command = [sys.executable, "-u", MANAGE, "runserver", "--noreload", str(server.port)]
        server.process = subprocess.Popen(command, env=server.env, stdout=log, stderr=log)
        eventually(server.answers, seconds=60)
        assert f"TODOBOARD_PORT={server.port} todoboard login" in server.log.read_text()
        server.env["TODOBOARD_PORT"] = str(server.port)
        assert server.signed_in().get("/").status_code == 200
