import json
import threading

from todoboard.client import last_reply

REPLY = 'Done: "é".\nAll tests pass.'


def test_a_reply_that_is_written_late_is_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr(last_reply, "_WAIT_SECONDS", 30)
    (path := tmp_path / "session.jsonl").touch()
    threading.Timer(0.05, path.write_bytes, [json.dumps({"text": REPLY}, ensure_ascii=False).encode()]).start()
    assert last_reply.await_reply(str(path), REPLY)


def test_a_reply_or_a_transcript_that_never_comes_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(last_reply, "_WAIT_SECONDS", 0)
    path = tmp_path / "session.jsonl"
    assert not last_reply.await_reply(str(path), REPLY)
    path.touch()
    assert not last_reply.await_reply(str(path), REPLY)
