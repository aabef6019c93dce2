from sessions.models.answers import Absence, Answer, Dispatch, Listener, Prompt
from sessions.models.calls import ToolCall
from sessions.models.claims import JudgedReply
from sessions.models.collisions import CollisionWarning
from sessions.models.commits import BranchVisit, CommitReport
from sessions.models.conversation import FileChange, Message
from sessions.models.credentials import ApiKey, Invitation, PasswordReset, SignInLink, SignInThrottle
from sessions.models.erasure import ErasedSession, Erasure, Policy, Retelling
from sessions.models.findings import AuditState, Finding
from sessions.models.imports import ImportProgress
from sessions.models.log import LogEvent, ProjectEvent
from sessions.models.outcome import OutcomeCheckpoint, Pause
from sessions.models.people import Identity, Membership, Project, User
from sessions.models.plans import PlanStep, TodoSnapshot
from sessions.models.proposals import Proposal
from sessions.models.review import Comment, PlanVerdict, ReviewRequest, Ruling, SecondLook
from sessions.models.search import Passage
from sessions.models.session import AgentSession, Dismissal
from sessions.models.submissions import FormSubmission
from sessions.models.todo_lists import ListVersion
from sessions.models.traces import HeldSpan, TraceOutline
from sessions.models.usage import ActiveQuarter, QuarterUsage
from sessions.models.waits import WaitPeriod
from sessions.models.webhooks import Notification, Webhook

__all__ = [
    "Absence",
    "ActiveQuarter",
    "AgentSession",
    "Answer",
    "ApiKey",
    "AuditState",
    "BranchVisit",
    "CollisionWarning",
    "Comment",
    "CommitReport",
    "Dismissal",
    "Dispatch",
    "ErasedSession",
    "Erasure",
    "FileChange",
    "Finding",
    "FormSubmission",
    "HeldSpan",
    "Identity",
    "ImportProgress",
    "Invitation",
    "JudgedReply",
    "ListVersion",
    "Listener",
    "LogEvent",
    "Membership",
    "Message",
    "Notification",
    "OutcomeCheckpoint",
    "Passage",
    "PasswordReset",
    "Pause",
    "PlanStep",
    "PlanVerdict",
    "Policy",
    "Project",
    "ProjectEvent",
    "Prompt",
    "Proposal",
    "QuarterUsage",
    "Retelling",
    "ReviewRequest",
    "Ruling",
    "SecondLook",
    "SignInLink",
    "SignInThrottle",
    "TodoSnapshot",
    "ToolCall",
    "TraceOutline",
    "User",
    "WaitPeriod",
    "Webhook",
]
