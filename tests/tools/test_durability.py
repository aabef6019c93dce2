from tests.support.server import Server
from tests.tools.doors import HandleDoor, HttpDoor, ServerStoreDoor, rpc


def test_lists_and_first_answers_survive_a_kill_and_the_server_keeps_to_its_settings(tmp_path):
    settings = {"TODOBOARD_PUBLIC_URL": "https://board.example.com", "TODOBOARD_CAPPED_MAX_ITEMS": "1"}
    server = Server(tmp_path, TODOBOARD_CAPPED_REMIND_AFTER="1", **settings).start()
    try:
        project = server.project()
        http, mcp, python = HttpDoor(project, "tree"), HandleDoor(project, "tree"), ServerStoreDoor(project, "tree")
        firsts = [door.call("todo_add", {"title": "A"}, call_id="c1") for door in (http, mcp, python)]
        server.kill()

        python.store.patience = 0
        away = python.call("todo_add", {"title": "Lost"})
        assert (away.is_error, away.todos) == (True, firsts[2].todos)

        server.start()
        for door, first in zip((http, mcp, python), firsts, strict=True):
            assert door.call("todo_add", {"title": "A"}, call_id="c1") == first
            assert [todo["id"] for todo in door.call("todo_add", {"title": "B"}).todos] == ["1", "2"]

        capped = HttpDoor(project, "capped")
        assert capped.call("todo", {"items": [{"text": "A"}, {"text": "B"}]}).output == "Max 1 todos allowed"
        assert capped.reminder(1)
        assert rpc(project, "tree", "ping", headers={"Host": "board.example.com"}).status_code == 200
        assert rpc(project, "tree", "ping", headers={"Host": "other.example.com"}).status_code == 400
    finally:
        server.stop()
