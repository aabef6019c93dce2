"""The bodies of `POST /api/v1/answers`."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    model_validator,
)

from sessions.answering.authority import Authority
from todoboard.events.cleaning import clean, valid_text
from todoboard.events.concealment import hides_only_words
from todoboard.events.types import Name, ShortName, WaitKind

MAX_WAIT_SECONDS = 50
"""Under the minute after which most proxies give up on a request."""

Who = Literal["me", "team"]
PromptAction = Literal["allow", "deny", "answer", "approve", "send_back"]
SessionAction = Literal["message", "stop"]


def _storable(value: object) -> object:
    return valid_text(value) if isinstance(value, str) else value


_Id = Annotated[Name, BeforeValidator(_storable)]
_ShortId = Annotated[ShortName, BeforeValidator(_storable)]
_Text = Annotated[str, BeforeValidator(lambda value: clean(value) if isinstance(value, str) else value)]


class _Body(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, fields: Any) -> Any:
        """A null stands for a field that was left out."""
        return {name: each for name, each in fields.items() if each is not None} if isinstance(fields, dict) else fields


class Question(_Body):
    question: _Text
    options: list[_Text] = Field([], max_length=50)
    multiple: bool = False
    descriptions: list[_Text] = Field([], max_length=50, description="What each option means, in the same order.")


class PromptRequest(_Body):
    """A prompt that can be answered now. Send it again, unchanged, with each poll."""

    id: _ShortId = Field(description="Random, and new for each prompt.")
    kind: WaitKind
    digest: _ShortId = Field(description="Of the id, the tool and the exact input. The answer carries it back.")
    actions: list[PromptAction] = Field(max_length=5, description="What the agent can do with an answer.")
    tool: _Id | None = None
    input: Annotated[Any, AfterValidator(clean)] = Field(None, description="To show. Null if it is withheld.")
    whole: bool = Field(False, description="Nothing was cut or withheld. Otherwise it can only be refused.")
    call_id: _Id | None = Field(None, description="Ties it to its wait. Otherwise the tool and the text do.")
    wait_id: _Id | None = Field(None, description="Ties it to its wait.")
    questions: list[Question] = Field([], max_length=20)
    hides_prompt: bool = Field(False, description="The terminal shows no prompt while this poll is open.")

    @model_validator(mode="wrap")
    @classmethod
    def _whole_after_our_redaction(cls, fields: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        request = validate(fields)
        if request.kind == "permission" and isinstance(fields, dict):
            request.whole &= hides_only_words(fields.get("input"), request.input)
        return request


class Acknowledgement(_Body):
    id: _ShortId
    result: Literal["delivered", "uncertain", "too_late", "refused"] = "delivered"
    at: AwareDatetime | None = Field(None, description="When, by the agent's clock. The wait ends then.")


class AnswersQuery(_Body):
    session: _Id = Field(description="The agent's own name for the session.")
    agent: _Id | None = Field(None, description="Names the subagent whose prompt `request` is.")
    who: Who = Field("me", description="Whom the machine lets answer: its own person, or reviewers too.")
    request: PromptRequest | None = None
    accepts: list[SessionAction] = Field([], max_length=2, description="What this poll can deliver to the session.")
    later: list[SessionAction] = Field([], max_length=2, description="What a working agent takes at its next poll.")
    wait: float = Field(0, ge=0, description=f"Seconds to wait for news. Over {MAX_WAIT_SECONDS} counts as that.")
    ack: list[Acknowledgement] = Field([], max_length=100)
    withdraw: _ShortId | None = Field(None, description="The id of a request that can no longer be answered.")

    @property
    def seconds(self) -> float:
        return min(self.wait, MAX_WAIT_SECONDS) if self.request or self.accepts else 0

    @property
    def listens(self) -> bool:
        """Whether this is the session's one poll that waits for messages alone."""
        return self.request is None and self.seconds > 0


class GivenAnswer(BaseModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    id: str
    request: str | None
    digest: str | None
    action: PromptAction | SessionAction
    text: str
    choices: list[list[str]] = Field(description="For each question, the chosen options or the person's own words.")
    by: str
    authority: Authority = Field(alias="as")


class AnswersReply(BaseModel):
    answers: list[GivenAnswer] = Field([], description="Each is served once. Acknowledge it.")
    open: bool = Field(True, description="False once the prompt is over, or another poll has replaced this one.")
    away: bool = Field(False, description="The session's person has said on the board that they are away.")
