"""Works out how each check went, from the ways in which its script can end, its exit code and its output."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from todoboard.audit.calls.facts import Check, short
from todoboard.audit.checks import selections
from todoboard.audit.checks.outputs import Signal
from todoboard.audit.checks.tables import Kind
from todoboard.audit.processes import Process, processes_in
from todoboard.audit.timeline import CallRecord
from todoboard.audit.whereabouts import Whereabouts

Result = Literal["passed", "failed", "unknown"]

# Clippy ends with the compiler's summary, and ty with the same words as Ruff.
_BORROWED_SUMMARIES: dict[tuple[Kind, ...], Kind] = {("lint",): "build", ("types",): "lint"}


@dataclass(frozen=True, slots=True)
class Run:
    """One check that ran, or may have, and how it went."""

    check: Check
    result: Result
    records: tuple[CallRecord, ...]
    """The call, then its polls."""
    place: int
    """The call's position among the records that were given."""
    signal: Signal | None = None
    """The line of output that bears out the result."""
    exit_code: int | None = None
    column: int = 0
    """Its position among the call's checks."""
    is_elsewhere: bool = False
    """It ran in another folder or on another branch than the work, so its result is given as unknown."""

    @property
    def record(self) -> CallRecord:
        return self.records[0]

    @property
    def kinds(self) -> frozenset[Kind]:
        """A task such as `make ci` is also whatever its output shows it to be."""
        shown = {self.signal.kind} if self.signal and "any" in self.check.kinds else set()
        return frozenset({*self.check.kinds, *shown})

    @property
    def tally(self) -> str:
        """As "3 failed", "2 errors" or "43 passed", or just the result."""
        if self.signal is None or not (count := self.signal.count):
            return self.result
        return f"{count} {self.result}" if self.signal.kind == "test" else f"{count} error{'s' * (count > 1)}"

    def covers(self, failure: "Run") -> bool:
        """Whether this run may have taken in what failed in an earlier one. Not so for another package."""
        return selections.covers(self.check.scope, failure.check.scope, failure.record.facts.failed_in)


def runs_in(
    records: Sequence[CallRecord], until: datetime | None = None, whereabouts: Whereabouts | None = None
) -> list[Run]:
    """Return the runs among some calls, which are given oldest first.

    A run in the background whose end was only reported after `until` has no result yet.
    `whereabouts` are those before the first call, and are moved on to the last.
    """
    whereabouts = whereabouts or Whereabouts()
    elsewhere = {
        (place, column)
        for place, record in enumerate(records)
        for column, is_elsewhere in enumerate(whereabouts.follow(record.facts))
        if is_elsewhere
    }
    runs = (run for process in processes_in(records, until) for run in _runs_of(process))
    return [_set_apart(run) if (run.place, run.column) in elsewhere else run for run in runs]


def _set_apart(run: Run) -> Run:
    return replace(run, result="unknown", signal=None, exit_code=None, is_elsewhere=True)


def _runs_of(process: Process) -> Iterator[Run]:
    checks = process.checks or _shown_by_output(process)
    if not checks:
        return
    heard = _shared_out(checks, process.signals)
    endings = _possible_endings(checks, heard, process)
    letters = [{ending[column] for ending in endings} for column in range(len(checks))]
    ran = [column for column in range(len(checks)) if letters[column] != {"-"}]
    for column in ran:
        check, signals = checks[column], heard[column]
        twins = [at for at in ran if _are_twins(check, checks[at])]
        if len(twins) > 1:
            signals = _share_of_twin(column, {at: letters[at] for at in twins}, check, signals)
            if letters[column] != {"p"} and any("?" in ending for ending in process.endings):
                signals = [signal for signal in signals if not signal.passed]  # In a loop, one may print for all.
            if letters[column] != {"f"} and _tells_of_failure(check, signals):
                check = _as_one([checks[at] for at in twins if letters[at] != {"p"}])
        result, signal = _result(check, signals, letters[column], process)
        code = process.exit_code if check.exit in {"own", "shared"} else None
        yield Run(check, result, tuple(process.records), process.place, signal, code, column)


def _shown_by_output(process: Process) -> tuple[Check, ...]:
    """A commit's hooks, or a project's own script, may run checks that no command names."""
    record = process.records[0]
    # Any program may print a compiler's complaint, a bare "OK", or a log of someone else's failure.
    if process.opaque:
        telling = [signal for signal in process.signals if signal.passed or signal.count]
    else:
        telling = [signal for signal in process.signals if signal.passed and (signal.count or signal.kind == "lint")]
    kinds = dict.fromkeys(signal.kind for signal in telling if signal.kind != "any")
    return tuple(
        Check(kinds=(kind,), command=record.headline or record.tool, exit="hidden", is_task=True) for kind in kinds
    )


def _shared_out(checks: Sequence[Check], signals: Sequence[Signal]) -> list[list[Signal]]:
    """Each check's signals: those of its kind, and any of no check's kind that is likeliest to be its own."""
    heard = [[signal for signal in signals if signal.kind in check.kinds] for check in checks]
    claimed = {kind for check in checks for kind in check.kinds}
    # A formatter compiles nothing.
    candidates = [at for at, check in enumerate(checks) if check.kinds != ("format",)] or [len(checks) - 1]
    for signal in signals:
        if signal.kind not in claimed:
            # A compiler's error stops the first check that compiles. Tests that got past it printed a summary.
            stopped = (at for at in candidates if "test" in checks[at].kinds or _speaks_for(signal, checks[at]))
            silent = [at for at in stopped if not any(own.kind in checks[at].kinds for own in heard[at])]
            is_compiler = not signal.passed and signal.kind in {"build", "types"}
            heard[silent[0] if silent and is_compiler else candidates[-1]].append(signal)
    return heard


def _possible_endings(checks: Sequence[Check], heard: Sequence[Sequence[Signal]], process: Process) -> list[str]:
    """What may have become of the checks, a letter for each, given the exit code and what their output shows."""
    code = process.exit_code
    stated = process.endings or [_plain_ending(checks, failed=False), _plain_ending(checks, failed=True)]
    endings = [ending[1:] for ending in stated if code is None or (ending[0] == "0") == (code == 0)]
    for column, (check, signals) in enumerate(zip(checks, heard, strict=True)):
        twins = [at for at, other in enumerate(checks) if _are_twins(check, other)]
        own = [signal for signal in signals if _speaks_for(signal, check)]
        if _tells_of_failure(check, signals):
            allowed = "f?"
        elif len(twins) == 1 and any(signal.passed and signal.count and not signal.partial for signal in own):
            allowed = "p?"
        elif any(signal.kind in check.kinds for signal in own):
            allowed = "pf?"
        else:
            continue
        columns = twins if len(twins) > 1 else [column]
        endings = [ending for ending in endings if any(ending[at] in allowed for at in columns)] or endings
    # With no exit code it may have been stopped anywhere, so only what the script printed shows that a check ended.
    if code is None:
        endings = [
            "".join(
                "?" if said == "p" and check.exit != "echoed" else said
                for said, check in zip(each, checks, strict=True)
            )
            for each in endings
        ]
    return endings or ["?" * len(checks)]


def _plain_ending(checks: Sequence[Check], *, failed: bool) -> str:
    if failed:
        return "1" + "".join("f" if check.exit == "own" else "?" for check in checks)
    return "0" + "".join("p" if check.exit in {"own", "shared"} else "?" for check in checks)


def _result(
    check: Check, signals: Sequence[Signal], letters: set[str], process: Process
) -> tuple[Result, Signal | None]:
    failure, success = _failure(check, signals), _success(check, signals)
    found_nothing = check.kinds == ("test",) and process.records[-1].facts.ran_no_tests
    if found_nothing and letters != {"f"} and not (success and success.kind == "test"):
        return "unknown", None
    if letters == {"p"}:
        has_counted_failure = failure and failure.kind in check.kinds and failure.count and not success
        return ("failed", failure) if has_counted_failure else ("passed", success)
    if letters == {"f"} or _tells_of_failure(check, signals):
        return "failed", failure
    # One package's "ok" says nothing of the next, which may be why the script failed or is still running.
    may_go_on = bool(process.exit_code and check.exit == "shared") or process.unfinished
    if success and not (success.partial and may_go_on):
        return "passed", success
    return "unknown", None


def _share_of_twin(column: int, twins: Mapping[int, set[str]], check: Check, signals: Sequence[Signal]) -> list[Signal]:
    """Checks of one kind in one call print alike. `twins` has the letters of each, by its position."""
    passes = [signal for signal in signals if signal.passed]
    failures = [signal for signal in signals if not signal.passed]
    if twins[column] in ({"p"}, {"f"}):
        return passes if twins[column] == {"p"} else failures
    if _tells_of_failure(check, signals):
        # If a pass came after it, the failure may have been mended in between.
        is_last = column == max(at for at, letters in twins.items() if letters != {"p"})
        return failures if is_last and {"f"} not in twins.values() and not signals[-1].passed else []
    return [signal for signal in passes if signal.times >= len(twins)]


def _as_one(checks: Sequence[Check]) -> Check:
    """One of them failed, and we cannot tell which."""
    command = short("; ".join(dict.fromkeys(check.command for check in checks)))
    return checks[-1].model_copy(update={"command": command, "exit": "hidden", "folder": "", "selection": ()})


def _are_twins(check: Check, other: Check) -> bool:
    return not set(check.kinds).isdisjoint(other.kinds)


def _tells_of_failure(check: Check, signals: Sequence[Signal]) -> bool:
    """Passing tests may print another tool's complaint, but not their own runner's."""
    failure = _failure(check, signals)
    return bool(failure and (_speaks_for(failure, check) or not _success(check, signals)))


def _failure(check: Check, signals: Sequence[Signal]) -> Signal | None:
    return _best([signal for signal in signals if not signal.passed], check)


def _success(check: Check, signals: Sequence[Signal]) -> Signal | None:
    vouching = [signal for signal in signals if signal.passed and _speaks_for(signal, check)]
    # After `head` or `grep`, a line that one package passed says nothing of the rest.
    return _best([signal for signal in vouching if (signal.count and not signal.partial) or not check.filtered], check)


def _speaks_for(signal: Signal, check: Check) -> bool:
    borrowed = not check.is_task and _BORROWED_SUMMARIES.get(check.kinds) == signal.kind
    return borrowed or signal.kind in (*check.kinds, "any") or "any" in check.kinds


def _best(signals: Sequence[Signal], check: Check) -> Signal | None:
    def rank(signal: Signal) -> tuple[bool, bool, bool]:
        return signal.kind in check.kinds, signal.kind == "test", bool(signal.count)

    return max(reversed(signals), key=rank, default=None)
