"""What agents write that is easily taken for a transcript, and what to use in its place."""

from pathlib import Path

from todoboard.sources.base.values import Record

_EXPORT = "Use what `opencode export SESSION_ID` prints."
_PACKED = (".gz", ".tgz", ".zip", ".zst", ".bz2", ".xz", ".7z")


def advice_on_name(path: Path) -> str | None:
    if path.name == "opencode.db":
        return f"this is opencode's database, which holds credentials and is not read. {_EXPORT}"
    return "this file is compressed. Unpack it first." if path.suffix.lower() in _PACKED else None


def advice_on_record(record: Record) -> str | None:
    match record:
        case {"type": "system" | "result", "subtype": _, "session_id": _}:
            return "this is what `claude -p` prints. Use the session's transcript, in ~/.claude/projects."
        case {"type": "thread.started", "thread_id": _}:
            return "this is what `codex exec --json` prints. Use the session's rollout, in ~/.codex/sessions."
        case {"type": "init", "session_id": _, "model": _}:
            return "this is what `gemini -o stream-json` prints. Use the session's chat, in ~/.gemini/tmp/*/chats."
        case {"type": _, "sessionID": _, "part": _}:
            return f"this is what `opencode run --format json` prints. {_EXPORT}"
    return None
