"""The answer of `GET /api/v1/usage`, which the server writes and `todoboard usage` reads."""

from typing import Literal

from pydantic import BaseModel, Field

Grouping = Literal["day", "repository", "person", "agent", "model"]


class UsageTotal(BaseModel):
    sessions: int = Field(description="The top-level sessions that were active. One can be on several days or models.")
    input: int = Field(description="Leaves out what the cache fields count.")
    output: int
    cache_read: int
    cache_write: int
    cost_usd: float | None = Field(description="At list prices, of the tokens that have one. Null if unknown.")
    unpriced_sessions: int = Field(description="The sessions with tokens that `cost_usd` leaves out.")
    unpriced_models: list[str]
    sessions_without_tokens: int = Field(description="They report no tokens at all, so their cost is not known either.")
    checked: int = Field(description="The sessions whose outcome is now this. So are the next three.")
    unchecked: int
    failing: int
    cannot_tell: int
    findings: int
    commits: int = Field(description="Those that the agents made, less those amended or reset since.")
    waits: int
    sessions_reporting_waits: int = Field(description="The figures on waits cover only these.")
    waited_seconds_min: float | None = Field(description="The ended waits that are timed exactly. Null if not known.")
    waited_seconds_max: float | None = Field(description="All ended waits. Some include the approved command's time.")
    demo_sessions: int = Field(0, description="How many of the sessions are the demo's, whose figures are made up.")


class UsageItem(UsageTotal):
    key: str = Field(description="The day, or the label. Empty for the sessions that lack the label.")


class UsageReport(BaseModel):
    items: list[UsageItem] = Field(description="Days in order; anything else by cost, the highest first.")
    total: UsageTotal
    rebuilding: int = Field(0, description="How many of your sessions are being rebuilt. Totals may miss those.")
