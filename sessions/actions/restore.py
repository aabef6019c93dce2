"""Load an export: all of it, or nothing."""

from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import transaction

from sessions.actions import log_entries
from sessions.actions.accounts import open_project
from sessions.archive.rows import RowLoader
from sessions.db.bulk import insert_rows
from sessions.log_entries.erasure import InstallationRestored, SessionRestored
from sessions.models import AgentSession, ErasedSession, LogEvent, Project, ProjectEvent, User
from sessions.projections.rebuild import rebuild
from sessions.signals import announce_access_change
from todoboard.events import export
from todoboard.events.limits import MIB
from todoboard.events.verifying import Survey

_BY = log_entries.System.COMMAND_LINE
_EVENTS_AT_ONCE = 1000
_BYTES_AT_ONCE = 8 * MIB


@transaction.atomic
def restore(file: Iterable[bytes], project_name: str | None = None) -> Survey:
    """`project_name` puts a single session into another project than its own."""
    survey, restoring = Survey(), _Restoring(project_name)
    for line in export.read_verified(file, survey):
        restoring.take(line)
    return survey


class _Restoring:
    def __init__(self, project_name: str | None) -> None:
        self.project_name = project_name
        self.is_installation = False
        self.rows = RowLoader()
        self.project_id = 0
        self.displaced: dict[Project, list[ProjectEvent]] = {}
        """What each project had logged here before. It goes after the restored records."""
        self.session: AgentSession | None = None
        self.unsaved: list[LogEvent] = []
        self.unsaved_bytes = 0

    def take(self, line: export.Line) -> None:
        if not isinstance(line, export.SessionRecord):
            self._finish_session()
        match line:
            case export.Header():
                self._begin(line)
            case export.Row() | export.ProjectStart() if not self.is_installation:
                raise ValidationError("This export of one session holds more than a session, so it was altered.")
            case export.Row():
                self._load_row(line)
            case export.ProjectStart():
                self._start_project_log(line)
            case export.ProjectRecord():
                ProjectEvent(project_id=self.project_id, **_columns(line)).save()
            case export.SessionStart():
                self._start_session(line)
            case export.SessionRecord():
                self._add_event(line)
            case export.End():
                self._finish_projects()

    def _begin(self, header: export.Header) -> None:
        self.is_installation = header.scope == "installation"
        if self.is_installation and self.project_name:
            raise ValidationError("--project is for the export of one session. This one brings its own projects.")

    def _load_row(self, row: export.Row) -> None:
        loaded = self.rows.load(row)
        if isinstance(loaded, Project) and (
            loaded.sessions.exists() or ErasedSession.objects.filter(project=loaded).exists()
        ):
            raise ValidationError(
                f"The project {loaded.name!r} is already in use here. Restore into a new data folder or database, "
                "or export and restore single sessions."
            )

    def _start_project_log(self, start: export.ProjectStart) -> None:
        project = Project.objects.filter(name=start.project, created_at=start.created_at).first()
        if project is None:
            raise ValidationError(f"The export has a log for the project {start.project!r}, but not the project.")
        self.project_id = project.pk
        self.displaced[project] = list(project.log.order_by("seq"))
        project.log.all().delete()

    def _finish_projects(self) -> None:
        for project, records in self.displaced.items():
            restored = set(project.log.values_list("digest", flat=True))
            for record in records:
                if record.digest not in restored:
                    record.pk = None
                    log_entries.extend_project_log(project, record)
            log_entries.record_in_project(project, InstallationRestored(), _BY)
        if self.is_installation:
            announce_access_change()

    def _start_session(self, start: export.SessionStart) -> None:
        project = open_project(self.project_name or start.project, by=_BY)
        if AgentSession.objects.filter(uid=start.id).exists():
            raise ValidationError(f"Session {start.id} is here already.")
        if ErasedSession.objects.filter(uid=start.id).exists():
            raise ValidationError(f"Session {start.id} was erased here, so it is not brought back.")
        if project.sessions.filter(name=start.session).exists():
            raise ValidationError(
                f"The project {project.name!r} has another session named {start.session!r}. Use --project."
            )
        self.session = AgentSession.objects.create(
            uid=start.id,
            project=project,
            name=start.session,
            owner=_person(start.owner) if start.owner else None,
            log_length=start.length,
            head=start.head,
        )

    def _add_event(self, line: export.SessionRecord) -> None:
        assert self.session is not None
        self.session.received_at = line.received_at
        self.unsaved.append(LogEvent(session=self.session, **_columns(line)))
        self.unsaved_bytes += len(line.payload)
        if len(self.unsaved) >= _EVENTS_AT_ONCE or self.unsaved_bytes >= _BYTES_AT_ONCE:
            self._save_events()

    def _save_events(self) -> None:
        insert_rows(LogEvent, self.unsaved)
        self.unsaved, self.unsaved_bytes = [], 0

    def _finish_session(self) -> None:
        if (session := self.session) is None:
            return
        self.session = None
        self._save_events()
        session.save(update_fields=["received_at"])
        rebuild(session)
        if not self.is_installation:
            log_entries.record_in_project(session.project, SessionRestored(id=session.uid, head=session.head), _BY)


def _columns(line: export.ProjectRecord | export.SessionRecord) -> dict[str, object]:
    return {name: value for name, value in line if name != "kind"}


def _person(name: str) -> User:
    """Someone who is unknown here gets a name, but no password and no role."""
    return User.objects.filter(username=name).first() or User.objects.create_user(name)
