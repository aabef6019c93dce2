"""The query parameters by which the read API filters sessions. They are those of the sessions list."""

from datetime import date
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from sessions import access
from sessions.forms.filters import PLAUSIBLE_YEARS
from sessions.models import Finding
from sessions.problems import Problem
from sessions.queries.finding_calls import ANY_FINDING
from sessions.queries.overview.selection import Period
from sessions.search.filters import Filters
from todoboard.audit.outcome.model import OutcomeState
from todoboard.events.cleaning import valid_text
from todoboard.events.types import SessionState


def _day(text: str | None) -> date | None:
    try:
        day = date.fromisoformat(text) if text else None
    except ValueError:
        raise ValueError("give a date such as 2026-03-31, with no time") from None
    if day and day.year not in PLAUSIBLE_YEARS:
        raise ValueError(f"give a year from {PLAUSIBLE_YEARS[0]} to {PLAUSIBLE_YEARS[-1]}")
    return day


def _zone_name(name: str) -> str:
    try:
        return ZoneInfo(name or "UTC").key
    except (LookupError, ValueError, OSError):
        raise ValueError("give the name of a time zone, such as Europe/Berlin") from None


def _finding_kind(kind: str) -> str:
    if kind not in ("", ANY_FINDING, *Finding.KINDS):
        raise ValueError(f"give {ANY_FINDING}, or one of {', '.join(Finding.KINDS)}")
    return kind


Text = Annotated[str, AfterValidator(valid_text)]
Day = Annotated[date | None, BeforeValidator(_day)]


class FilterQuery(BaseModel):
    since: Day = Field(None, description="The first day on which it was active.")
    until: Day = Field(None, description="The last such day, which is included.")
    zone: Annotated[str, AfterValidator(_zone_name)] = Field("UTC", description="The time zone of those days.")
    project: Text = ""
    repository: Text = Field("", description="Here and in the next three, `(none)` finds those without the label.")
    person: Text = Field("", description="Its person, or else the name of the key that opened it.")
    agent: Text = Field("", description="Such as `claude-code`.")
    model: Text = Field("", description="A model that it used on those days.")
    branch: Text = Field("", description="A branch that it worked on, at any time.")
    commit: str = Field("", pattern=r"^([0-9a-fA-F]{4,64})?$", description="A linked commit's id, or the start of it.")
    state: Literal[SessionState, ""] = ""
    outcome: Literal[OutcomeState, ""] = Field("", description="The state of its outcome.")
    finding: Annotated[str, AfterValidator(_finding_kind)] = Field("", description="A kind of finding, or `any`.")
    tool: Text = Field("", description="A tool that it called on those days.")
    file: Text = Field("", description="A file that it changed on those days.")
    failure: Text = Field("", description="A failure that it met, as the overview names it.")
    permission: Text = Field("", description="A permission that it asked for, as the overview names it.")
    price: Literal["unknown", "no_tokens", ""] = Field("", description="Why its cost is not known.")

    def filters_for(self, reader: access.Reader, **others: Any) -> Filters:
        if self.since and self.until and self.until < self.since:
            raise Problem(422, "until: it is before `since`. Swap them.")
        if self.project:
            projects = frozenset(access.projects_of(reader).filter(name=self.project).values_list("pk", flat=True))
            if not projects:
                raise Problem(422, "project: you have none of this name. A key reads only its own project.")
        else:
            projects = access.project_ids_of(reader)
        period = Period.of_days(self.since, self.until, ZoneInfo(self.zone))
        plain = FilterQuery.model_fields.keys() - {"since", "until", "zone", "project"}
        values = {name: getattr(self, name) for name in plain}
        return Filters(projects=projects, since=period.since, before=period.before, **values, **others)
