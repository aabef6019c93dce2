"""Finds the files that a program written inline, as in `python - <<EOF` or `node -e`, writes."""

import re

from todoboard.regex import regex

_MAX_CHARS = 100_000
_MAX_WRITES = 30
_TARGET = r"""((?:Path\()?[rf]?["'`][^"'`\n]{1,300}+["'`]\)?|[\w.]{1,80}+)"""
_CALLS = regex(
    rf"""\bopen\( *+{_TARGET} *+, *+(?:mode *+= *+)?["'](?:[wax]|r\+)"""
    rf"""|\b(?:(?:write|append)File(?:Sync)?|Bun\.write|File\.write|writeTextFile|file_put_contents)\( *+{_TARGET}"""
    r"""|\.(?:write_text|write_bytes)\(|\.open\(["'][wa]"""
)
_RECEIVER = regex(r"""(Path\([rf]?["'][^"'\n]++["']\)|Path\(\w++\)|(?<![\w.])\w++)\Z""")
_LITERAL = regex(r"""(?:(?:pathlib\.)?Path\()?r?["'`]([^"'`\n{}]++)["'`]\)?""")
_FILE_NAME = regex(r"""["'`]([\w./~@-]{1,200}\.[a-z]{1,8})["'`]""")


def written_by(program: str) -> list[str | None]:
    """Return the path of each file that a program writes, or None where it is computed."""
    program = program[:_MAX_CHARS]
    paths: list[str | None] = []
    for found in _CALLS.finditer(program):
        receiver = _RECEIVER.search(program[max(found.start() - 320, 0) : found.start()])
        target = found[1] or found[2] or (receiver[1] if receiver else "")
        paths.append(_resolved(target, program, found.start()))
        if len(paths) >= _MAX_WRITES:
            break
    return paths


def files_named_in(program: str) -> list[str]:
    """Return the strings in a program that look like paths of files."""
    return _FILE_NAME.findall(program[:_MAX_CHARS])


def _resolved(target: str, program: str, before: int) -> str | None:
    name = target.removeprefix("Path(").removesuffix(")")
    if name.isidentifier():
        values = re.findall(rf"(?<![\w.]){name} ?= ?([^;\n]++)", program[:before])
        target = values[-1].strip() if values else ""
    literal = _LITERAL.fullmatch(target)
    return literal[1] if literal else None
