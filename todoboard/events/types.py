"""The event types of `POST /api/v1/events`."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from todoboard.events import feeds
from todoboard.events.cleaning import TooDeepError
from todoboard.events.limits import MAX_NAME_CHARS
from todoboard.events.screening import cleaned

RawEvent = dict[str, Any]
"""An event as it travels: plain JSON, not yet validated."""

State = Literal["working", "waiting", "idle", "ended"]
SessionState = Literal[State, "silent"]
WaitKind = Literal["question", "permission", "plan"]
Role = Literal["user", "assistant", "system"]
CommitMaker = Literal["agent", "person", "unknown"]

_PLAUSIBLE_YEARS = range(1970, 9000)


def _in_utc(moment: datetime) -> datetime:
    if moment.year not in _PLAUSIBLE_YEARS:
        raise ValueError(f"send a time in a year from {_PLAUSIBLE_YEARS[0]} to {_PLAUSIBLE_YEARS[-1]}, or none")
    return moment.replace(tzinfo=UTC) if moment.tzinfo is None else moment.astimezone(UTC)


Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_CHARS)]
ShortName = Annotated[str, Field(min_length=1, max_length=64)]
FeedName = ShortName
Moment = Annotated[datetime, AfterValidator(_in_utc)]
Tokens = Annotated[int, Field(ge=0, lt=2**40)]
ObjectId = Annotated[str, Field(pattern=r"^[0-9a-f]{7,64}$")]
LineCount = Annotated[int, Field(ge=0, lt=2**31)]


class BaseEvent(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    session: Name = Field(description="The agent's own name for the session.")
    agent: Name | None = Field(None, description="Names a subagent of the session.")
    at: Moment | None = Field(None, description="When it happened; UTC if no zone is given. By default, on arrival.")
    feed: FeedName = Field(feeds.API, description="Which channel saw it.")
    id: Name | None = Field(None, description="Unique per session, agent and feed. Resending it changes nothing.")


class SessionEvent(BaseEvent):
    type: Literal["session"] = "session"
    title: str | None = None
    source: str | None = None
    cwd: str | None = None
    repository: str | None = Field(None, description="By default, it follows from `cwd`.")
    branch: str | None = None
    model: str | None = None
    user: str | None = Field(None, description="Only a label: the key says whose session it is.")
    host: str | None = None
    tags: list[str] | None = None
    parent_call_id: Name | None = Field(None, description="The call that started this subagent.")
    forked_from: Name | None = None


class Usage(BaseModel):
    """One model response's tokens. `input` leaves out what the cache fields count."""

    model: str | None = None
    input: Tokens = 0
    output: Tokens = 0
    cache_read: Tokens = 0
    cache_write: Tokens = 0
    cache_write_1h: Tokens = Field(
        0, description="The part of `cache_write` that is kept for an hour, at a higher price."
    )
    web_searches: Tokens = Field(0, description="Searches that the provider ran and bills for.")
    speed: ShortName | None = Field(None, description='"fast", for a response in fast mode.')
    service_tier: ShortName | None = Field(None, description='Any but the standard one, such as "priority" or "flex".')
    amends: bool = Field(False, description="This response was already reported, without the four fields before this.")


class ConversationEvent(BaseEvent):
    withheld: bool = Field(False, description="The sender left out the content, so its absence proves nothing.")
    yields_to: FeedName | None = Field(
        None,
        description="A feed that reports the same things under other ids. Once that feed has sent this agent a call "
        "(for a message: a message), this event stays in the log but no longer counts.",
    )


class MessageEvent(ConversationEvent):
    type: Literal["message"] = "message"
    role: Role
    text: str
    usage: Usage | None = None


class CallEvent(ConversationEvent):
    call_id: Name
    output: Any = Field(None, description="What the model was told. Anything but a string is shown as JSON.")
    is_error: bool | None = None
    exit_code: Annotated[int, Field(ge=-(2**32), le=2**32)] | None = None
    data: Any = Field(None, description="The structured result.")
    refused: bool = Field(False, description="A person refused the call. `output` is then what they said, if anything.")

    @property
    def has_result(self) -> bool:
        return True


class ToolCallEvent(CallEvent):
    """A tool call. With any of the result's fields, a finished one."""

    type: Literal["tool_call"] = "tool_call"
    tool: Name
    input: Any = Field(None, description="Any JSON, as the model sent it.")
    parent_list: bool = Field(False, description="A subagent's todo call that edits its parent's list, not its own.")

    @property
    def has_result(self) -> bool:
        results = (self.output, self.exit_code, self.data)
        return bool(self.is_error) or self.refused or any(field is not None for field in results)


class ToolResultEvent(CallEvent):
    type: Literal["tool_result"] = "tool_result"
    amends: bool = Field(False, description="Its `output` or `exit_code` replaces that of the call's first result.")


class StateEvent(BaseEvent):
    type: Literal["state"] = "state"
    state: State
    reason: str | None = Field(None, description="For a wait, the exact question or command. For `failed`, the error.")
    kind: WaitKind | None = None
    call_id: Name | None = Field(
        None, description="The call that a wait is about, and whose result ends it. With `working`, the wait to end."
    )
    tool: Name | None = Field(None, description="That call's tool, by which it is found if its id is not known.")
    wait_id: Name | None = Field(None, description="Names one wait, once. With `working`, the wait to end.")
    blocking: bool = Field(True, description="False for a wait that outlasts its call and its turn, until a prompt.")
    hold: bool = Field(False, description="Opens or ends only the wait of held edits, and says nothing of the state.")
    reminder: bool = Field(False, description="Repeats `waiting` or `idle`, and counts only if that was not known.")
    failed: bool = Field(False, description="With `idle`: an error ended the turn.")
    background: Annotated[list[Name], Field(max_length=100)] | None = Field(
        None, description="With `idle`: the subagents that still run. The waits of the others end."
    )


class MarkerEvent(BaseEvent):
    type: Literal["marker"] = "marker"
    kind: Literal["compaction", "resume", "handoff"]
    text: str | None = None


class CommitEvent(BaseEvent):
    """A git commit that the session made, or that was made later from its edits."""

    type: Literal["commit"] = "commit"
    sha: ObjectId
    subject: str | None = None
    branch: str | None = None
    made_by: CommitMaker = Field("agent", description="`person` or `unknown` if it only holds the session's edits.")
    call_id: Name | None = Field(None, description="The call that made it.")
    committed_at: Moment | None = Field(None, description="For a commit made later. `at` is then the last edit's time.")
    has_other_changes: bool = Field(False, description="It also changes files that the session did not edit.")
    patch_id: str | None = Field(None, description="From `git patch-id --stable`. It finds the commit after a rebase.")
    replaces: list[ObjectId] | None = Field(None, description="The commits that an amend or a rebase turned into it.")
    files: dict[str, tuple[LineCount, LineCount] | None] | None = Field(
        None, description="Lines added and removed, by full path. Null for a binary file."
    )


Event = SessionEvent | MessageEvent | ToolCallEvent | ToolResultEvent | StateEvent | MarkerEvent | CommitEvent
TaggedEvent = Annotated[Event, Field(discriminator="type")]
EVENT: TypeAdapter[Event] = TypeAdapter(TaggedEvent)


class InvalidEventError(ValueError):
    """An event failed validation. The message names the field and the reason, but not the value."""


def parse_event(raw: object) -> Event:
    """Clean, redact and validate one event from outside."""
    if not isinstance(raw, dict):
        raise InvalidEventError("an event must be a JSON object with `session` and `type`")
    try:
        # A null stands for a field that was left out.
        return EVENT.validate_python({name: value for name, value in cleaned(raw).items() if value is not None})
    except TooDeepError as error:
        raise InvalidEventError(str(error)) from None
    except ValidationError as error:
        raise InvalidEventError(describe(error, skip=1)) from None


def describe(error: ValidationError, skip: int = 0) -> str:
    """Format the first few validation errors as `field: reason`. `skip` drops leading parts of each path."""
    faults = []
    for fault in error.errors(include_url=False, include_input=False)[:3]:
        if fault["type"].startswith("union_tag"):
            faults.append("type: must be session, message, tool_call, tool_result, state, marker or commit")
        else:
            reason = fault["msg"].removeprefix("Value error, ")
            faults.append(f"{'.'.join(map(str, fault['loc'][skip:])) or 'body'}: {reason}")
    return "; ".join(faults)
