"""Reads how a call ended, where the agent says so only in the text of its result."""

import hashlib
import re

from todoboard.audit.calls.arguments import fields_of
from todoboard.audit.checks.outputs import plain_lines
from todoboard.events import board_words
from todoboard.events.calls import Call
from todoboard.regex import regex

_HEADER_CHARS = 400
_STATED_CODE = regex(
    r"\A(?:Error: )?Exit code:? (-?\d{1,9})\b|^Process exited with code (-?\d{1,9})$"
    r"|<exit_code>(-?\d{1,9})</exit_code>",
    re.MULTILINE,
)
_TRAILING_CODE = regex(r"^Exit Code: (-?\d{1,9})$", re.MULTILINE)
_LEFT_RUNNING = regex(
    r"Process running with session ID (\w+)|(?:in background with|backgrounded by user with|background \() ?ID: (\w+)"
)
_MOVED_TO_BACKGROUND = regex(r"Command .{0,120}background(?:ed)?\b.{0,40}\bID: ")
_PRINTED_PROCESS = regex(
    r"(?i)^session[_ ]?id\W{1,3}(\d+)\s*\Z|^<command with shellId: (\w++) is still running", re.MULTILINE
)
_NEVER_RAN = regex(
    r"(?i)\s*+(?:<tool_use_error>|(?:the )?user (?:doesn't want|rejected|denied|declined)|pretooluse|failed to parse f"
    r"|permission (?:to use|for this|denied by)|(?:exec command|patch) rejected|this command requires approval"
    r"|(?:tool )?(?:call|execution) (?:was )?(?:denied|cancelled|blocked)|claude requested permissions"
    r"|\[operation cancelled\] reason: user d|.{0,100}?todoboard is holding your edits)"
)
_CUT_SHORT = regex(r"(?i)^(?:command timed out|\[request interrupted|aborted|interrupted by user)", re.MULTILINE)
_SIGNALLED = frozenset({124, 130, 137, 141, 143, -1, -2, -9, -15})
_COULD_NOT_START = regex(
    r"(?i)command not found|: not found$|is not recognized as|(?:unrecognized|unexpected|unknown|no such) "
    r"(?:sub)?(?:command|argument|option|flag)|missing script|script not found|no rule to make target|no task \S+ found"
    r"|no module named '?(?:pytest|mypy|ruff)\b|does not contain recipe|failed to spawn"
    r"|no tests ran|no tests? (?:files )?found|no (?:library|test) targets? (?:found|named)|^\d+ deselected in "
    r"|did not match any packages|(?:does not|none of the selected packages) contains? (?:this|these) feature"
    r"|could not find `Cargo.toml`|^(?>.*?\b(?:ba|z)?sh:).*no such file or directory|can't open file"
)
_HEADERS = ("Chunk ID", "Wall time", "Exit code")
_CLIENT_NOTE = regex(r"\((?:Bash completed with )?[Nn]o (?:output|content)\)$|Shell cwd was reset to ")
_VARYING = regex(r"^Chunk ID.*|0x[0-9a-f]+|\b[0-9a-f]{8,}\b|/tmp/\S+|\d+[.:]\d[\d.:]*|\d+ ?m?s\b|\d{4,}", re.MULTILINE)
_BOILERPLATE = regex(r"(?i)exit code|chunk id|wall time|process exited|original token|output:$|\W*$")
_COMPLAINT = regex(r"(?i)error|fail|refused|denied|not found|cannot|unable|no such|timed? ?out")
_COMPLAINT_CHARS = 120


def exit_code_of(call: Call) -> int | None:
    """Return a call's exit code, reported or stated in its output. 1 stands for an error with no code."""
    code = call.exit_code
    if code is None:
        stated = _STATED_CODE.search(call.output[:_HEADER_CHARS].partition("\nOutput:")[0])
        if stated := stated or _TRAILING_CODE.search(call.output[-_HEADER_CHARS:]):
            code = int(stated[stated.lastindex or 0])
    return (code or 1) if call.is_error else code


def final_code(call: Call) -> int | None:
    """Return the exit code with which a command ran to its end, or None if it did not or we do not know."""
    if is_in_background(call) and not call.failed and call.amended_at is None:
        return None  # The code is only that of starting it.
    return None if was_stopped(call) else exit_code_of(call)


def process_left_running(call: Call) -> str | None:
    """Return the id of the background process that a call started, if its output gives one."""
    left = _LEFT_RUNNING.search(call.output[:_HEADER_CHARS]) or _PRINTED_PROCESS.search(call.output[-_HEADER_CHARS:])
    return left[left.lastindex or 0] if left else None


def is_in_background(call: Call) -> bool:
    """Whether a call asked to run in the background."""
    fields = fields_of(call)
    return any(fields.get(name) is True for name in ("run_in_background", "is_background", "isBackground")) or bool(
        _MOVED_TO_BACKGROUND.match(call.output)
    )


def never_ran(call: Call) -> bool:
    """Whether a person, a hook or the agent's own client rejected the call before it ran."""
    if call.exit_code is None and _NEVER_RAN.match(call.output):
        return not board_words.is_an_answer(call.output)
    return call.refused or (call.is_error and call.exit_code is None and board_words.is_a_refusal(call.output))


def patch_was_refused(call: Call) -> bool:
    """Whether `apply_patch` changed nothing. Codex's hooks say so only in words."""
    return call.output.startswith("apply_patch verification failed")


def was_stopped(call: Call) -> bool:
    """Whether a command timed out or was interrupted."""
    code = exit_code_of(call)
    return code in _SIGNALLED or (bool(code) and bool(_CUT_SHORT.search(call.output[:_HEADER_CHARS])))


def is_unfinished(call: Call) -> bool:
    """Whether a command was stopped, or is said to be running still."""
    header = call.output[:_HEADER_CHARS]
    return was_stopped(call) or bool(process_left_running(call)) or "<status>running</status>" in header


def printed_lines(call: Call) -> list[str]:
    """Return the lines that a command printed, without what the agent's client adds."""
    output = call.output.partition("Output:")[2] if call.output.startswith(_HEADERS) else call.output
    return [line for line in plain_lines(output) if not _CLIENT_NOTE.match(line)]


def is_preview(call: Call) -> bool:
    """Whether we have only the start of a large output, which Claude Code put in a file."""
    was_saved = isinstance(call.data, dict) and "persistedOutputPath" in call.data
    return call.amended_at is None and (was_saved or call.output.startswith("<persisted-output>"))


def could_not_start(call: Call) -> bool:
    """Whether the command was mistyped or its program is missing, which says nothing about the code."""
    return len(call.output) < _HEADER_CHARS * 3 and any(map(_COULD_NOT_START.search, plain_lines(call.output)))


def manner_of_failure(call: Call) -> str:
    """Return a digest of a failure's output that ignores times, addresses and the like."""
    return digest(f"{call.exit_code}\n{_VARYING.sub('', call.output[-4000:])}")


def complaint_of(call: Call) -> str:
    """Return the line of output that best serves as the error message."""
    lines = [
        re.sub("</?tool_use_error>", "", line) for line in plain_lines(call.output) if not _BOILERPLATE.match(line)
    ]
    return next(filter(_COMPLAINT.search, lines), lines[-1] if lines else "")[:_COMPLAINT_CHARS]


def digest(text: str) -> str:
    """Return a short SHA-256 digest of a text."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
