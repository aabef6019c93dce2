import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from tests.support.server import Server, scratch_environment

CHECKOUT = Path(__file__).resolve().parent.parent


def test_a_wheel_serves_its_templates_and_static_files_away_from_the_checkout(tmp_path):
    [wheel] = WheelBuilder(str(CHECKOUT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(tmp_path / "installed")
    # -S skips the editable install's link to the checkout, while PYTHONPATH still lends the dependencies.
    command = tmp_path / "todoboard"
    command.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S -m todoboard "$@"\n')
    command.chmod(0o700)
    path = f"{tmp_path / 'installed'}:{sysconfig.get_path('purelib')}"
    with Server(tmp_path / "home", executable=str(command), PYTHONPATH=path) as server:
        browser = server.start().signed_in()
        assert "No agent is reporting yet" in browser.get("/").text
        for name in ("css/board.css", "js/board.js", "admin/css/base.css", "ninja/swagger-ui.css"):
            assert browser.get(f"/static/{name}").status_code == 200
        shutil.rmtree(tmp_path / "installed/todoboard/templates/accounts")
        assert server.http.get("/accounts/login/").status_code == 500, "templates came from the checkout"


def test_manage_py_works_as_in_any_django_project(tmp_path):
    def manage(*arguments):
        command = [sys.executable, CHECKOUT / "manage.py", *arguments]
        return subprocess.run(
            command, env=scratch_environment(tmp_path), capture_output=True, text=True, check=True
        ).stdout

    assert "board.0001_initial... OK" in manage("migrate")
    assert "no issues" in manage("check")
    assert manage("rebuild") == "Sessions rebuilt: 0\n"
