"""Works out which call, of all the sessions in a checkout, made each commit. In doubt, none did."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from enum import IntEnum
from typing import NamedTuple

from todoboard.audit.calls.commits import has_subject
from todoboard.client.commits.activity import Activity, ShellCall
from todoboard.client.git.reflog import NewCommit

_LONGEST_CALL = timedelta(hours=1)


class Evidence(IntEnum):
    """Why a call is taken to have made a commit, weakest first."""

    TIMING = 1
    """It ran the right git command in that checkout at that time, and no other commit fits."""
    MESSAGE = 2
    """It was running at that time, and its command holds the commit's message."""
    OUTPUT = 3
    """Git printed the commit's id to it."""


class Candidate(NamedTuple):
    """A call that may have made a commit."""

    activity: Activity
    call: ShellCall
    evidence: Evidence

    @property
    def rank(self) -> tuple[Evidence, bool]:
        return self.evidence, not self.call.failed


def candidates(
    activities: Sequence[Activity], commits: Sequence[NewCommit], since: datetime
) -> dict[str, list[Candidate]]:
    """Return the calls that may have made each commit, by its id. Calls that had ended by `since` are left out."""
    found = defaultdict(list)
    fresh = [commit for commit in commits if not commit.is_rebased]
    for activity in activities:
        for call in activity.calls.values():
            for commit, evidence in _fitting(call, fresh) if _end_of(call) >= since else ():
                found[commit.sha].append(Candidate(activity, call, evidence))
    return {sha: _best(rivals) for sha, rivals in found.items()}


def is_under_way(call: ShellCall, now: datetime) -> bool:
    """Whether a call's result is still to come. It may yet say that the call was refused."""
    return call.finished_at is None and now - call.started_at < _LONGEST_CALL


def was_running(call: ShellCall, commit: NewCommit) -> bool:
    """Whether a call had begun, and had not ended, when a commit was made."""
    return call.started_at <= commit.until and commit.at <= _end_of(call)


def _end_of(call: ShellCall) -> datetime:
    return call.finished_at if call.finished_at and not call.in_background else call.started_at + _LONGEST_CALL


def _best(rivals: Sequence[Candidate]) -> list[Candidate]:
    rank = max(rival.rank for rival in rivals)
    return [rival for rival in rivals if rival.rank == rank]


def _fitting(call: ShellCall, commits: Sequence[NewCommit]) -> Iterator[tuple[NewCommit, Evidence]]:
    if not (call.commands or call.phrases):
        return
    unexplained = []
    explained = 0
    for commit in commits:
        if commit.sha.startswith(tuple(call.shown)):
            explained += 1
            yield commit, Evidence.OUTPUT
        elif was_running(call, commit):
            unexplained.append(commit)
    if call.shown and explained >= len(call.commands):
        return
    named = [commit for commit in unexplained if _gives_message(call, commit)]
    yield from ((commit, Evidence.MESSAGE) for commit in named)
    if call.finished_at and not call.in_background:
        yield from (
            (commit, Evidence.TIMING) for commit in _by_timing(call, [c for c in unexplained if c not in named])
        )


def _gives_message(call: ShellCall, commit: NewCommit) -> bool:
    return commit.subject in call.phrases or any(
        command.verb in commit.verbs and has_subject(command.subject, commit.subject) for command in call.commands
    )


def _by_timing(call: ShellCall, commits: Sequence[NewCommit]) -> Iterator[NewCommit]:
    unnamed = [each for each in call.commands if not each.subject and (each.succeeded or not call.failed)]
    for verb, checkout, is_amend in {(each.verb, each.folder, each.is_amend) for each in unnamed}:
        fitting = [c for c in commits if verb in c.verbs and (c.checkout, c.is_amend) == (checkout, is_amend)]
        # One cherry-pick can make many commits. One `git commit` makes one, so a second is someone else's.
        if verb in ("cherry-pick", "am") or len(fitting) <= sum(each.verb == verb for each in unnamed):
            yield from fitting
