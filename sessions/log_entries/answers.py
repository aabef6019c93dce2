"""Log entries for answers from the board. An answer names its prompt by digest, and holds no copy of it to erase."""

from typing import Self

from sessions.log_entries.review import ReviewEntry
from sessions.models import AgentSession, Answer, LogEvent
from sessions.models.answers import Action, Result


class Answered(ReviewEntry):
    type = "answer"
    answer_id: str
    action: Action
    authority: str
    request_id: str = ""
    digest: str = ""
    wait_key: str = ""
    call_id: str = ""
    text: str = ""
    choices: list[list[str]] = []

    def describe(self) -> str:
        return f"{self.action.label.lower()}, from the board"

    def without_text(self) -> Self:
        return self.model_copy(update={"text": "", "choices": []})

    def project_onto(self, agent: AgentSession, record: LogEvent) -> None:
        place = {"record": record, "session": agent, "root_id": agent.root_id, "seq": record.seq}
        Answer.objects.create(**place, author=record.author, at=record.at, **self.model_dump())


class AnswerSettled(ReviewEntry):
    """The agent's acknowledgement, or the server's note that none came."""

    type = "answer_settled"
    answer: int
    """Its position in the log."""
    result: Result

    def describe(self) -> str:
        return f"reported on answer {self.answer}: {self.result.label}"

    def project_onto(self, agent: AgentSession, record: LogEvent) -> None:
        agent.root.all_answers.filter(seq=self.answer).update(result=self.result, settled_at=record.at)
