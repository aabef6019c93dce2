"""Runs the unit's command and the nginx block of docs/deploy.md, with only addresses and paths changed."""

import re
import shutil
import ssl
import subprocess
from pathlib import Path

import httpx
import pytest
import trustme
from websockets.sync.client import connect

from tests.support.events import call, plan
from tests.support.needs import missing
from tests.support.server import PASSWORD, Server
from tests.support.sockets import frame_with
from tests.support.waiting import eventually, free_port, is_listening

GUIDE = (Path(__file__).parents[2] / "docs/deploy.md").read_text()


def block(language, replacements):
    text = re.search(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)[1]
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, str(new))
    return text


@pytest.fixture
def deployed(tmp_path):
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin") or missing("nginx")
    port, authority = free_port(), trustme.CA()
    unit = block(
        "ini", {"https://board.example.com": f"https://localhost:{port}", "/var/lib/todoboard": tmp_path / "data"}
    )
    assert re.search(r"ExecStart=\S+ (.*)", unit)[1] == "serve --port 8765"  # Which is what `Server` runs.
    with Server(tmp_path, **dict(re.findall(r"Environment=(\w+)=(.*)", unit))) as server:
        certificate = authority.issue_cert("localhost")
        certificate.cert_chain_pems[0].write_to_path(tmp_path / "fullchain.pem")
        certificate.private_key_pem.write_to_path(tmp_path / "privkey.pem")
        site = block(
            "nginx",
            {
                "listen 443": f"listen 127.0.0.1:{port}",
                ":8765": f":{server.port}",
                "/etc/ssl/board.example.com": tmp_path,
            },
        )
        buffers = "".join(
            f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        alone = f"daemon off; master_process off; pid {tmp_path}/nginx.pid; events {{}}"
        (tmp_path / "nginx.conf").write_text(f"{alone} http {{ access_log off; {buffers} {site} }}")
        trust = ssl.create_default_context()
        authority.configure_trust(trust)
        server.start()
        with subprocess.Popen([nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"], env={}) as proxy:
            try:
                eventually(lambda: is_listening(port))
                server.http = httpx.Client(
                    base_url=f"https://localhost:{port}", verify=trust, trust_env=False, timeout=30
                )
                yield server, trust
            finally:
                proxy.terminate()


def test_signing_in_writing_and_the_live_board_work_through_nginx_with_tls(deployed):
    server, trust = deployed
    project, origin = server.project(), str(server.http.base_url)
    server.http.get("/accounts/login/")
    form = {
        "username": project.add_person(),
        "password": PASSWORD,
        "csrfmiddlewaretoken": server.http.cookies["todoboard_csrf"],
    }
    assert server.http.post("/accounts/login/", data=form, headers={"Origin": origin}).headers["Location"] == "/"
    cookie = {"Cookie": f"todoboard_session={server.http.cookies['todoboard_session']}"}
    with connect(
        origin.replace("https", "wss") + "/ws/board", ssl=trust, origin=origin, additional_headers=cookie, proxy=None
    ) as socket:
        project.send(plan("s", "Through the proxy"), call("s", "Read", {}, "x" * 3_000_000))
        frame_with(socket, "Through the proxy")
    assert project.session("s")["url"].startswith(origin)
