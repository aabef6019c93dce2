import subprocess
import sys


def test_a_start_leaves_out_what_the_first_page_does_not_need(server):
    probe = "import sys, todoboard.asgi, todoboard.urls, todoboard.server.daphne, sessions.jobs.traces;"
    loaded = subprocess.check_output([sys.executable, "-c", probe + "print(*sys.modules)"], env=server.env, text=True)
    assert not {"ninja", "sessions.api.root", "OpenSSL", "google.protobuf", "httpx"} & set(loaded.split())
