from sessions.models.calls import ToolCall
from sessions.models.credentials import ApiKey, SignInLink
from sessions.models.log import LogEvent
from sessions.models.people import Membership, Project, User
from sessions.models.plans import PlanStep, TodoSnapshot
from sessions.models.session import AgentSession, Dismissal

__all__ = [
    "AgentSession",
    "ApiKey",
    "Dismissal",
    "LogEvent",
    "Membership",
    "PlanStep",
    "Project",
    "SignInLink",
    "TodoSnapshot",
    "ToolCall",
    "User",
]
