"""Tracks where a session's work is, to tell the checks that ran on it from those that ran on other code."""

from pydantic import BaseModel

from todoboard.audit.calls.facts import SCRATCH, Check, Facts, Move

_REMEMBERED = 20


class Whereabouts(BaseModel):
    """The checkouts and branches that hold the work so far. Until code is edited, any of them will do."""

    has_edits: bool = False
    checkouts: list[str] = []
    """Those in which code was edited, apart from the session's own."""
    branch: str = ""
    """The one that is checked out, or "" while its name is not known."""
    previous_branch: str = "?"
    work_branches: list[str] = [""]

    def follow(self, facts: Facts) -> list[bool]:
        """Take in the next call, and return for each of its checks whether it may have run on other code."""
        if not (facts.checks or facts.edits_code or facts.moves):
            return []
        self.checkouts = list(dict.fromkeys([*facts.edited_checkouts, *self.checkouts]))[:_REMEMBERED]
        self.has_edits |= facts.edits_code
        moves = facts.moves or ((Move(kind="work"),) if facts.edits_code else ())
        elsewhere = []
        for column in range(len(facts.checks) + 1):
            for move in moves:
                if move.checks_before == column:
                    self._move(move)
            elsewhere += [self._is_elsewhere(check) for check in facts.checks[column : column + 1]]
        return elsewhere

    def _move(self, move: Move) -> None:
        if move.kind == "work":
            self.branch = move.branch or self.branch
            self.work_branches = [self.branch]
            return
        if move.kind == "create" and self.branch in self.work_branches:
            self.work_branches = [move.branch, *self.work_branches][:_REMEMBERED]
        self.previous_branch, self.branch = self.branch, self.previous_branch if move.branch == "-" else move.branch

    def _is_elsewhere(self, check: Check) -> bool:
        if check.checkout:
            return check.checkout == SCRATCH or (self.has_edits and check.checkout not in self.checkouts)
        return self.has_edits and self.branch not in self.work_branches
