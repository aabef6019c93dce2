"""Recognises a call that a person refused, from what its agent told the model."""

import re

from todoboard.events import board_words
from todoboard.events.calls import Call
from todoboard.events.types import CallEvent

_HEAD_CHARS = 600
_REFUSED = re.compile(
    r"\s*(?:Error: )?(?:"
    r"The user doesn't want to (?:proceed|take this action)|User rejected tool use"  # Claude Code
    r"|The user (?:rejected permission|dismissed this question)"  # opencode
    r"|(?:\w+ failed\b.{0,400}|exec command |patch )rejected by user(?! approval settings)"  # Codex
    r"|\[Operation Cancelled\] Reason: User (?:denied|did not allow)"  # Gemini CLI and Qwen Code
    r"|The user rejected this tool call"  # Copilot CLI
    r"|Tool \S+ was not approved\.$"  # lovia
    r"|.{0,100}?todoboard is holding your edits"
    r")",
    re.DOTALL,
)
# Codex gives this no error flag, and words the interruption of a running call alike.
_ABORTED = re.compile(r"(?:Wall time: [\d.]+ seconds\n)?aborted by user(?: after [\d.]+s)?")
_WORDS_FOLLOW = re.compile(r"the user said:|reason for the rejection:|with the following feedback:|User feedback:")
# Claude Code appends notes for the model to a result.
_NOTE_TO_MODEL = re.compile(r"<system-reminder>|\n\nNote: The user's next message")


def is_refused(call: Call | CallEvent) -> bool:
    """Whether a person refused the call. A command that ran has an exit code, whatever it printed."""
    if call.refused or (call.exit_code is None and _ABORTED.fullmatch(_output_of(call))):
        return True
    return call.exit_code is None and bool(call.is_error) and _says_refused(_output_of(call))


def words_with_refusal(call: Call | CallEvent) -> str:
    """What the person typed as they refused the call, or ""."""
    if not is_refused(call):
        return ""
    output = _output_of(call)
    if call.refused and not _says_refused(output):
        return output.strip()
    lead = _WORDS_FOLLOW.search(output, 0, _HEAD_CHARS)
    return _NOTE_TO_MODEL.split(output[lead.end() :], maxsplit=1)[0].strip() if lead else ""


def _says_refused(output: str) -> bool:
    return bool(_REFUSED.match(output[:_HEAD_CHARS])) or board_words.is_a_refusal(output)


def _output_of(call: Call | CallEvent) -> str:
    return call.output if isinstance(call.output, str) else ""
