"""Links a checkout's new commits to the sessions that made them, or whose edits they hold."""

import os
from collections.abc import Callable, Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from todoboard.audit.calls.paths import is_code
from todoboard.client.commits import makers
from todoboard.client.commits.activity import Activity, Link, ShellCall
from todoboard.client.commits.edits import EditedFile
from todoboard.client.git import patches
from todoboard.client.git.reflog import NewCommit
from todoboard.events import feeds
from todoboard.events.types import CommitEvent, CommitMaker

Report = Callable[[CommitEvent], None]

# Time for another session's hook, or its transcript, to say that the commit is its own.
_WAIT_FOR_RIVALS = timedelta(seconds=1)
_WAIT_FOR_A_MAKER = timedelta(seconds=3)


def link_commits(
    activities: Sequence[Activity], commits: Sequence[NewCommit], since: datetime, known_until: datetime, report: Report
) -> bool:
    """Report the new links of the commits made `since`, given all that the sessions did before `known_until`.

    Returns False if some commit cannot be decided yet.
    """
    candidates = makers.candidates(activities, commits, since)
    is_settled = True
    for commit in (each for each in commits if each.until >= since):
        rivals = candidates.get(commit.sha, [])
        linked = [each.links[commit.sha].event for each in activities if commit.sha in each.links]
        if any(event.made_by == "agent" for event in linked):
            continue
        wait = _WAIT_FOR_RIVALS if rivals else _WAIT_FOR_A_MAKER
        if commit.until + wait > known_until or any(makers.is_under_way(each.call, known_until) for each in rivals):
            is_settled = False
            continue
        maker = _sole_maker(rivals, commit)
        made_by: CommitMaker = "unknown" if rivals or _ran_a_script(activities, commit) else "person"
        makers_files = _edited_files(maker.activity, commit) if maker else {}
        for activity in activities:
            link = None
            if maker and activity is maker.activity:
                link = _made(activity, maker.call, commit)
            elif commit.sha not in activity.links:
                link = _rewritten(activity, commit) or _holding(activity, commit, made_by, makers_files)
            if link:
                report(link.event)
                activity.add_link(link)
    return is_settled


def _sole_maker(rivals: Sequence[makers.Candidate], commit: NewCommit) -> makers.Candidate | None:
    finished = [rival for rival in rivals if rival.call.finished_at]
    if len({rival.activity.session for rival in finished}) > 1:
        finished = [rival for rival in finished if _edited_files(rival.activity, commit)]
    return finished[-1] if len({rival.activity.session for rival in finished}) == 1 else None


def _ran_a_script(activities: Sequence[Activity], commit: NewCommit) -> bool:
    calls = (call for activity in activities for call in activity.calls.values())
    return any(
        call.finished_at and not call.in_background and makers.was_running(call, commit) and not call.commands
        for call in calls
    )


def _made(activity: Activity, call: ShellCall, commit: NewCommit) -> Link:
    """The link for a commit that the session's own call made."""
    _take_edits(activity, commit)
    if commit.is_amend and (link := _rewritten(activity, commit)):
        return link
    place = sum(link.event.call_id == call.call_id for link in activity.links.values())
    at = (call.finished_at or call.started_at) + timedelta(microseconds=place)
    return _link(activity, commit, agent=call.agent, call_id=call.call_id, at=at, replaces=_redone(activity, commit))


def _holding(activity: Activity, commit: NewCommit, made_by: CommitMaker, makers_files: Collection[str]) -> Link | None:
    """The link for someone else's commit, if it holds the session's edits.

    Edits to files that the committing session also edited are no evidence, since it may have written the same lines.
    """
    taken = {} if commit.is_copy else _take_edits(activity, commit)
    if not taken.keys() - makers_files:
        return None
    return _link(
        activity,
        commit,
        made_by=made_by,
        # A time within the session, which a commit on the next day must not prolong.
        at=min(max(file.edited_at for file in taken.values()), commit.until),
        committed_at=commit.until,
        replaces=_redone(activity, commit),
    )


def _rewritten(activity: Activity, commit: NewCommit) -> Link | None:
    """The link for a commit that is one of the session's over again."""
    standing = [link for link in activity.links.values() if not link.is_replaced and link.event.sha != commit.sha]
    # A rewrite keeps the author's time. So the same patch, written afresh after a revert, is not mistaken for one.
    same_origin = [link for link in standing if link.authored_at == commit.authored_at]
    for link in same_origin if commit.is_amend or commit.is_rebased else ():
        is_same_patch = link.patch_id is not None and link.patch_id == patches.patch_id(commit.checkout, commit.sha)
        if is_same_patch or (link.event.subject == commit.subject and _rebased_it(activity, commit)):
            kept = link.event.model_dump(include={"agent", "call_id", "at", "made_by", "committed_at"})
            return _link(activity, commit, **kept, replaces=[link.event.sha], is_own_patch=bool(link.event.patch_id))
    return None


def _rebased_it(activity: Activity, commit: NewCommit) -> bool:
    """The session's own rebase keeps its links even where it resolves a conflict."""
    calls = (call for call in activity.calls.values() if call.finished_at and makers.was_running(call, commit))
    return commit.is_rebased and any(each.verb in ("rebase", "pull") for call in calls for each in call.commands)


def _redone(activity: Activity, commit: NewCommit) -> list[str] | None:
    """The session's commits that this one takes the place of, by an amend or after a reset."""
    parents, replaced = {commit.parents}, []
    for sha, link in activity.links.items():
        if link.parents in parents and (link.event.branch or "") == commit.branch and sha != commit.sha:
            parents.add(sha)
            replaced.append(sha)
    return [sha for sha in replaced if not activity.links[sha].is_replaced] or None


def _edited_files(activity: Activity, commit: NewCommit) -> dict[str, EditedFile]:
    """By their paths in the commit."""
    paths = patches.line_counts(commit.checkout, commit.sha) if activity.files else {}
    full_paths = ((path, os.path.normpath(os.path.join(commit.checkout, path))) for path in paths)
    return {path: activity.files[full] for path, full in full_paths if full in activity.files}


def _take_edits(activity: Activity, commit: NewCommit) -> dict[str, EditedFile]:
    """The files whose uncommitted edits the commit holds."""
    moment = commit.until
    if not any(file.was_edited_by(moment) for file in activity.files.values()):
        return {}
    return {
        path: file
        for path, file in _edited_files(activity, commit).items()
        if file.was_edited_by(moment) and file.take(patches.file_diff(commit.checkout, commit.sha, path), moment)
    }


def _link(activity: Activity, commit: NewCommit, *, is_own_patch: bool | None = None, **fields: Any) -> Link:
    counts, edited = patches.line_counts(commit.checkout, commit.sha), _edited_files(activity, commit)
    patch_id = patches.patch_id(commit.checkout, commit.sha)
    if is_own_patch is None:
        is_own_patch = not commit.is_copy and (bool(edited or fields.get("replaces")) or not commit.is_amend)
    event = CommitEvent(
        session=activity.session,
        feed=feeds.GIT,
        id=f"commit:{commit.sha}:{fields.get('made_by', 'agent')}",
        sha=commit.sha,
        subject=commit.subject,
        branch=commit.branch or None,
        # The id of a patch that was only copied would give the session its original too.
        patch_id=patch_id if is_own_patch else None,
        files={file.name: counts[path] for path, file in edited.items()} if is_own_patch else None,
        has_other_changes=any(is_code(path) and path not in edited for path in counts),
        **fields,
    )
    return Link(event=event, patch_id=patch_id, parents=commit.parents, authored_at=commit.authored_at)
