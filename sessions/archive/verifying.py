"""Verifying the hash chains stored in the database."""

from django.db.models import F

from sessions.archive.exporting import in_pages
from sessions.db.snapshot import snapshot
from sessions.models import AgentSession, ErasedSession, LogEvent, Project
from todoboard.events import chain
from todoboard.events.verifying import AlteredError, ProjectCheck, SessionCheck, Survey


def verify_database(survey: Survey) -> None:
    """Check every session's and project's hash chain. Raises `AlteredError` at the first mismatch."""
    with snapshot():
        for session in in_pages(AgentSession.objects.top_level().only("uid", "name", "log_length", "head"), "pk"):
            verify_session(session, survey)
        being_deleted = AgentSession.objects.filter(parent=F("pk"), uid__in=ErasedSession.objects.values("uid"))
        if LogEvent.objects.count() - LogEvent.objects.filter(session__in=being_deleted).count() != survey.events:
            raise AlteredError("The log holds events of a session whose row was removed, or made a subagent's.")
        for project in Project.objects.order_by("pk"):
            verify_project(project, survey)


def verify_session(root: AgentSession, survey: Survey) -> None:
    check = SessionCheck(str(root.uid), root.name, survey)
    for event in in_pages(root.log.all(), "seq"):
        check.add(event)
    check.finish(root.log_length, root.head)


def verify_project(project: Project, survey: Survey) -> None:
    check = ProjectCheck(project.name, chain.project_genesis(project.created_at), survey)
    for record in in_pages(project.log.all(), "seq"):
        check.add(record)
    check.finish(check.length, check.head)
