"""The read API's route from commits to the sessions and prompts behind them."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

from django.db.models import Q
from django.http import HttpRequest
from ninja import Query, Router, Schema
from pydantic import Field

from sessions import access
from sessions.actions.rebuilding import require_rebuilt
from sessions.api.auth import reader_of
from sessions.api.filters import Text
from sessions.api.parameters import refuse_unknown_parameters
from sessions.hosts import origin_of
from sessions.models import AgentSession, FileChange, Message
from sessions.queries.commits import commit_documents, reports_matching, reports_of
from sessions.queries.documents import summary_of
from sessions.queries.session_page.stream import MessageItem, add_texts
from todoboard.audit.changes.commits import is_same_commit, merged
from todoboard.audit.changes.origins import MAX_COMMITS_ASKED, Origin, Origins, PromptDocument
from todoboard.events.shortening import shorten

router = Router(tags=["Read"])

Hex = Annotated[str, Field(pattern=r"^[0-9a-f]{7,64}$")]

_PROMPT_CHARS = 4000


class CommitQuery(Schema):
    sha: list[Hex] = Field([], max_length=MAX_COMMITS_ASKED, description="Commit ids. Repeat it for each.")
    patch_id: list[Hex] = Field([], max_length=MAX_COMMITS_ASKED, description="From `git patch-id --stable`.")
    path: Text = Field("", description="A file's path in the repository. `prompt` is then the one behind its edit.")


@router.get("/commits", response=Origins, summary="Find the sessions behind commits")
def find_commits(request: HttpRequest, query: Query[CommitQuery]) -> Origins:
    """One item for each session that is linked to a commit with one of these ids, or with the same patch."""
    refuse_unknown_parameters(request, query)
    require_rebuilt(access.sessions_of(reader_of(request)))
    roots = reports_matching(query.sha, query.patch_id).values("root")
    sessions = access.sessions_of(reader_of(request)).filter(pk__in=roots).select_related("project")
    found = sessions.order_by("started_at", "pk")
    return Origins(items=[item for session in found for item in _origins(session, query, origin_of(request))])


def _origins(session: AgentSession, query: CommitQuery, site: str) -> Iterator[Origin]:
    commits = [
        commit
        for commit in merged(reports_of(session))
        if commit.patch_id in query.patch_id or any(is_same_commit(commit.sha, sha) for sha in query.sha)
    ]
    summary = summary_of(session, site)
    for commit, document in zip(commits, commit_documents(session, commits), strict=True):
        # The prompt before the commit itself often says no more than "commit it".
        edited_at = _last_edit(session, commit.at, query.path)
        yield Origin(
            commit=document,
            patch_id=commit.patch_id or None,
            session=summary,
            edited_the_file=bool(query.path and edited_at),
            prompt=_prompt_before(session, edited_at or commit.at, site),
        )


def _last_edit(session: AgentSession, until: datetime, path: str) -> datetime | None:
    edits = FileChange.objects.filter(root=session, at__lte=until)
    if path:
        on_windows = "\\" + path.replace("/", "\\")
        edits = edits.filter(Q(path=path) | Q(path__endswith=f"/{path}") | Q(path__endswith=on_windows))
    return edits.order_by("at", "seq").values_list("at", flat=True).last()


def _prompt_before(session: AgentSession, moment: datetime, site: str) -> PromptDocument | None:
    prompts = session.messages.filter(is_landmark=True, at__lte=moment).exclude(kind__in=Message.MARKERS)
    if (message := prompts.order_by("at", "seq").last()) is None:
        return None
    add_texts(session, [item := MessageItem(message)])
    return PromptDocument(text=shorten(item.text, _PROMPT_CHARS) or None, url=site + message.get_absolute_url())
