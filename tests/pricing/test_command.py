import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

from tests.support.server import Server

MODEL = {"id": "acme-1", "match": {"equals": "acme-1"}, "prices": {"input_mtok": 7, "output_mtok": 9}}
PROVIDER = {
    "id": "acme",
    "name": "Acme",
    "api_pattern": "acme",
    "model_match": {"starts_with": "acme"},
    "models": [MODEL],
}


def test_an_update_brings_new_prices_and_a_bad_download_changes_nothing(tmp_path):
    (tmp_path / "good").write_text(json.dumps([PROVIDER]))
    (tmp_path / "bad").write_text("<html>Sign in to the network</html>")
    board = Server(tmp_path / "home")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as publisher:
        threading.Thread(target=publisher.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{publisher.server_port}"
        assert board.output_of("prices", "update", "--url", f"{url}/good") == "Saved the prices of 1 model."
        assert "stay as they were" in board.run("prices", "update", "--url", f"{url}/bad").stderr
        publisher.shutdown()
    assert "$7/input MTok" in board.output_of("prices", "show", "acme-1")
