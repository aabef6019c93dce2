"""Works out how each check went, from its exit code where that can be trusted and from its output where not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from todoboard.audit.calls.facts import Check
from todoboard.audit.checks.outputs import Signal
from todoboard.audit.checks.tables import Kind
from todoboard.audit.processes import Process, processes_in
from todoboard.audit.timeline import CallRecord

Result = Literal["passed", "failed", "unknown"]

# Clippy ends with the compiler's summary, and ty with the same words as Ruff.
_BORROWED_SUMMARIES: dict[tuple[Kind, ...], Kind] = {("lint",): "build", ("types",): "lint"}


@dataclass(frozen=True, slots=True)
class Run:
    check: Check
    result: Result
    records: tuple[CallRecord, ...]
    """The call, then its polls."""
    place: int
    """The call's position among the records that were given."""
    signal: Signal | None = None
    """The line of output that bears out the result."""
    exit_code: int | None = None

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


def runs_in(records: Sequence[CallRecord]) -> list[Run]:
    """The runs among some calls, which are given oldest first."""
    return [run for process in processes_in(records) for run in _runs_of(process)]


def _runs_of(process: Process) -> Iterator[Run]:
    checks = process.checks or _shown_by_output(process)
    for check in checks:
        signals = _signals_for(check, checks, process.signals)
        result, signal = _result(check, signals, process.exit_code)
        if result == "failed" and signal and sum(other.kinds == check.kinds for other in checks) > 1:
            # It ran twice in one call, and only the order of the output tells which run failed.
            result = "unknown" if process.signals[-1].passed else result
        code = None if check.exit == "hidden" else process.exit_code
        yield Run(check, result, tuple(process.records), process.place, signal, code)
        is_alone = sum(not set(other.kinds).isdisjoint(check.kinds) for other in checks) == 1
        if result == "failed" and check.exit == "shared" and is_alone:
            return  # What follows `&&` never ran.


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


def _signals_for(check: Check, checks: Sequence[Check], signals: Sequence[Signal]) -> list[Signal]:
    """Its own kind's signals. One that is of no check's kind, such as a compiler's error, goes to the last check.

    A formatter gets it only if there is no other, as it compiles nothing.
    """
    claimed = {kind for other in checks for kind in other.kinds}
    is_last = check is next((other for other in reversed(checks) if other.kinds != ("format",)), checks[-1])
    return [signal for signal in signals if signal.kind in check.kinds or (is_last and signal.kind not in claimed)]


def _result(check: Check, signals: Sequence[Signal], code: int | None) -> tuple[Result, Signal | None]:
    failure = _best([signal for signal in signals if not signal.passed], check)
    vouching = [signal for signal in signals if _speaks_for(signal, check)]
    # After `head` or `grep`, a line that one package passed says nothing of the rest.
    success = _best([signal for signal in vouching if signal.passed and (signal.count or not check.filtered)], check)
    if check.exit != "hidden" and code == 0:
        contradicted = failure and failure.kind in check.kinds and failure.count and not success
        return ("failed", failure) if contradicted else ("passed", success)
    if check.exit in {"own", "echoed"} and code:
        return "failed", failure
    # Passing tests may print another tool's complaint, but not their own runner's.
    if failure and (not success or _speaks_for(failure, check)):
        return "failed", failure
    if success:
        return "passed", success
    return "unknown", None


def _speaks_for(signal: Signal, check: Check) -> bool:
    borrowed = not check.is_task and _BORROWED_SUMMARIES.get(check.kinds) == signal.kind
    return borrowed or signal.kind in (*check.kinds, "any") or "any" in check.kinds


def _best(signals: Sequence[Signal], check: Check) -> Signal | None:
    def rank(signal: Signal) -> tuple[bool, bool, bool]:
        return signal.kind in check.kinds, signal.kind == "test", bool(signal.count)

    return max(reversed(signals), key=rank, default=None)
