"""The export format: JSON Lines, each with a `kind`. docs/proof.md describes it.

Every later release must read what this one writes. A field may be added with a default; anything else needs a new
`VERSION`, and a step that brings older lines up to date.
"""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal
from uuid import UUID

import orjson
from pydantic import (
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    field_serializer,
)

from todoboard.events import chain
from todoboard.events.types import describe
from todoboard.events.verifying import AlteredError, ProjectCheck, SessionCheck, Survey

FORMAT = "todoboard-export"
VERSION = 1


class UnreadableExportError(Exception):
    """The file is no export, or one of a later version."""


class _Line(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    kind: str

    def encode(self) -> bytes:
        return orjson.dumps(self.model_dump(), default=str, option=orjson.OPT_APPEND_NEWLINE)


class Header(_Line):
    """The first line of an export: its format, version and scope."""

    kind: Literal["header"] = "header"
    format: str = FORMAT
    version: int = VERSION
    scope: Literal["session", "installation"]
    exported_at: AwareDatetime


class Row(_Line):
    """A row of a table that is neither a log nor a projection. It refers to a session by its id."""

    kind: Literal["row"] = "row"
    table: str
    fields: dict[str, Any]


class ProjectStart(_Line):
    """The line that opens a project's log."""

    kind: Literal["project_log"] = "project_log"
    project: str
    created_at: AwareDatetime
    length: int
    head: str


class SessionStart(_Line):
    """The line that opens a session's log."""

    kind: Literal["session"] = "session"
    id: UUID
    session: str
    project: str
    owner: str | None
    length: int
    head: str


def _as_text(payload: object) -> object:
    return orjson.dumps(payload).decode() if isinstance(payload, dict) else payload


class _Link(_Line):
    seq: int
    type: str
    at: AwareDatetime
    writer: str
    payload: Annotated[str, BeforeValidator(_as_text)]
    salt: str
    digest: str
    hash: str

    @field_serializer("payload")
    def _readable(self, payload: str) -> object:
        """An object where that gives the same bytes back, since the digest is over them. Otherwise the text."""
        try:
            parsed = orjson.loads(payload)
        except orjson.JSONDecodeError:
            return payload
        return orjson.Fragment(payload) if isinstance(parsed, dict) and _as_text(parsed) == payload else payload


class ProjectRecord(_Link):
    """One record of a project's log."""

    kind: Literal["project_event"] = "project_event"


class SessionRecord(_Link):
    """One event of a session's log."""

    kind: Literal["event"] = "event"
    agent: str
    feed: str
    source_id: str
    call_id: str
    received_at: AwareDatetime


class End(_Line):
    """The last line, which shows that the export is complete."""

    kind: Literal["end"] = "end"
    lines: int
    """How many come before this one."""


Line = Header | Row | ProjectStart | ProjectRecord | SessionStart | SessionRecord | End
_TaggedLine = Annotated[Line, Field(discriminator="kind")]
_LINE: TypeAdapter[Line] = TypeAdapter(_TaggedLine)


def encode(lines: Iterable[Line]) -> Iterator[bytes]:
    """Serialise an export's lines as JSON Lines, and add the end line."""
    count = 0
    for line in lines:
        yield line.encode()
        count += 1
    yield End(lines=count).encode()


def is_header(record: object) -> bool:
    """Whether a parsed JSON value is the first line of an export."""
    return isinstance(record, dict) and record.get("format") == FORMAT


def read_verified(file: Iterable[bytes], survey: Survey) -> Iterator[Line]:
    """Parse an export, yielding each line once its hash is verified. Only the last shows that it is complete."""
    reading = _Reading(survey)
    for number, text in enumerate(file, 1):
        if text.strip():
            try:
                yield reading.take(text)
            except AlteredError as error:
                raise AlteredError(f"Line {number}: {error}") from None
    if not reading.count:
        raise UnreadableExportError("The file is empty. `todoboard export` makes an export.")
    if not reading.ended:
        reading.finish_chain()
        raise AlteredError("The export is cut short: its last line is missing.")


class _Reading:
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.count = 0
        self.ended = False
        self._chain: tuple[SessionCheck | ProjectCheck, SessionStart | ProjectStart] | None = None

    def take(self, text: bytes) -> Line:
        line = self._parse(text)
        check = self._chain[0] if self._chain else None
        if self.ended or isinstance(line, Header) != (self.count == 0):
            raise AlteredError("It does not belong to this export. A file holds one.")
        if isinstance(line, SessionRecord) and isinstance(check, SessionCheck):  # noqa: SIM114 - For the types' sake.
            check.add(line)
        elif isinstance(line, ProjectRecord) and isinstance(check, ProjectCheck):
            check.add(line)
        else:
            self.finish_chain()
            self._start(line)
        self.count += 1
        return line

    def finish_chain(self) -> None:
        if self._chain:
            (check, start), self._chain = self._chain, None
            check.finish(start.length, start.head)

    def _start(self, line: Line) -> None:
        if isinstance(line, SessionStart):
            self._chain = SessionCheck(str(line.id), line.session, self.survey), line
        elif isinstance(line, ProjectStart):
            self._chain = ProjectCheck(line.project, chain.project_genesis(line.created_at), self.survey), line
        elif isinstance(line, _Link):
            raise AlteredError(f"Event {line.seq} stands outside any log.")
        elif isinstance(line, End):
            if line.lines != self.count:
                raise AlteredError(f"The export was written with {line.lines} lines before its last, not {self.count}.")
            self.ended = True

    def _parse(self, text: bytes) -> Line:
        try:
            record = orjson.loads(text.removeprefix(b"\xef\xbb\xbf"))
        except orjson.JSONDecodeError:
            record = None
        if not self.count:
            _require_header(record)
        try:
            return _LINE.validate_python(record)
        except ValidationError as error:
            of_a_kind = isinstance(record, dict) and not error.errors()[0]["type"].startswith("union_tag")
            fault = describe(error, skip=1) if of_a_kind else "not a line of an export"
            check = self._chain[0] if self._chain else None
            where = f"The line after event {check.length} of {check.name}" if check else "It"
            raise AlteredError(f"{where} is damaged ({fault}).") from None


def _require_header(record: Any) -> None:
    if not is_header(record):
        raise UnreadableExportError("This is not an export, or its first line is lost. `todoboard export` makes one.")
    if record.get("version") != VERSION:
        raise UnreadableExportError("A newer todoboard wrote this export. Upgrade this one to read it.")
