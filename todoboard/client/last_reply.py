"""Waits for an agent to write its last reply to its transcript, which it may do only after its stop hook has begun."""

import json
import os
import time

_WAIT_SECONDS = 0.5
_ENDING_CHARS = 40
_TAIL_BYTES = 256 * 1024


def await_reply(transcript: str, reply: str) -> bool:
    """Whether the reply is there. The server counts the transcript's copy of it, and not the hook's."""
    ending = json.dumps(reply.rstrip()[-_ENDING_CHARS:], ensure_ascii=False)[1:-1].encode(errors="replace")
    deadline = time.monotonic() + _WAIT_SECONDS
    try:
        while ending not in _tail(transcript):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)
    except OSError:
        return False
    return True


def _tail(path: str) -> bytes:
    with open(path, "rb") as file:
        file.seek(max(os.fstat(file.fileno()).st_size - _TAIL_BYTES, 0))
        return file.read()
