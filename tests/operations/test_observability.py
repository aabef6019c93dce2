import json
import logging

from prometheus_client.parser import text_string_to_metric_families

from tests.support.events import plan
from tests.support.server import Server
from tests.support.sockets import frame_with, open_socket
from todoboard.logs import JsonFormatter, TextFormatter


def test_metrics_need_a_key_and_logs_hold_no_payload_key_or_link(tmp_path):
    with Server(tmp_path, TODOBOARD_LOG_REQUESTS="1") as server:
        project = server.start().project()
        token = (link := server.sign_in_link()).rpartition("/")[2]
        server.http.get(link)
        project.send(plan("s", "Confidential step"))
        project.get("/api/v1/sessions", q="Confidential")
        assert server.http.get("/metrics").status_code == 401
        with open_socket(server, server.http) as socket:
            frame_with(socket, '"board"')
            text = server.http.get("/metrics", headers={"Authorization": f"Bearer {project.read_key}"}).text

    values = {sample.name: sample.value for family in text_string_to_metric_families(text) for sample in family.samples}
    names = ["write_queue_depth", "commit_seconds_count", "events_total", "open_sockets"]
    assert [values[f"todoboard_{name}"] for name in names] == [0, 1, 1, 1]
    log = server.log.read_text()
    records = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
    assert ("POST /api/v1/events", 200) in [(record["message"], record.get("status")) for record in records]
    assert not any(secret in log for secret in ("Confidential", project.write_key, project.read_key, token))


def test_an_exception_is_logged_by_type_and_place_without_its_text():
    try:
        raise ValueError("Confid" + "ential payload")
    except ValueError as error:
        record = logging.LogRecord("x", logging.ERROR, "", 0, "Failed: %s", (error,), (ValueError, error, None))
    for line in (JsonFormatter().format(record), TextFormatter().format(record)):
        assert "Failed: ValueError" in line
        assert "test_observability.py" in line
        assert "Confidential" not in line
