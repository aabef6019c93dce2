"""Gathers the calls that report on one command: the call itself, its polls, and the script that printed its output."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from todoboard.audit.calls.facts import Check
from todoboard.audit.checks.outputs import Signal
from todoboard.audit.timeline import CallRecord


@dataclass(slots=True)
class Process:
    place: int
    """The first call's position among the records that were given."""
    checks: tuple[Check, ...]
    opaque: bool
    endings: tuple[str, ...] = ()
    """As in `Facts`."""
    records: list[CallRecord] = field(default_factory=list)
    signals: list[Signal] = field(default_factory=list)
    exit_code: int | None = None

    @property
    def unfinished(self) -> bool:
        return self.exit_code is None and self.records[-1].facts.partial_output

    def hear(self, record: CallRecord, *, trust_its_code: bool = True) -> None:
        self.records.append(record)
        self.signals += record.facts.signals
        if trust_its_code and record.facts.exit_code is not None:
            self.exit_code = record.facts.exit_code


def processes_in(records: Sequence[CallRecord], until: datetime | None = None) -> list[Process]:
    """`records` are oldest first."""
    processes: list[Process] = []
    named: dict[str | None, Process] = {}
    guessed: dict[str | None, Process] = {}
    latest_command = None
    for place, record in enumerate(records):
        facts = record.facts
        if facts.polls and facts.polls in named:
            named[facts.polls].hear(record)
        elif facts.polls and facts.partial_output and facts.exit_code is None and record.tool in {"Read", "Bash"}:
            continue  # The file of a subagent, or of a command that we did not see start.
        elif facts.polls and record.tool == "write_stdin" and latest_command:
            # A Codex script need not print the id of what it left running.
            guessed.setdefault(facts.polls, latest_command).hear(record, trust_its_code=False)
        else:
            process = Process(place, facts.checks, facts.opaque, facts.endings)
            process.hear(record, trust_its_code=not (until and facts.ended_at and until < facts.ended_at))
            if record.tool == "exec":
                _take_in_parts(process, processes)
            processes.append(process)
            named[facts.process or facts.polls] = process
            latest_command = process if facts.role == "command" else latest_command
    stashed = _places_under_a_stash(records)
    return [process for process in processes if process.place not in stashed]


def _take_in_parts(script: Process, earlier: list[Process]) -> None:
    """A Codex script follows the calls that it made, and holds the output that could not be shared out among them."""
    prefix = f"{script.records[0].call_id}:"
    while earlier and (part := earlier[-1]).records[0].call_id.startswith(prefix) and part.exit_code is None:
        earlier.pop()
        script.checks = (*(check.model_copy(update={"exit": "hidden"}) for check in part.checks), *script.checks)
        script.opaque |= part.opaque
        script.signals[:0] = part.signals
        script.records[1:1] = part.records


def _places_under_a_stash(records: Sequence[CallRecord]) -> set[int]:
    """Calls made while the agent's work was put aside say nothing of that work."""
    places: set[int] = set()
    pushed_at = None
    for place, record in enumerate(records):
        if record.facts.stash == "pop" and pushed_at is not None:
            places.update(range(pushed_at + 1, place))
        if record.facts.stash or record.facts.edits_code:
            pushed_at = place if record.facts.stash == "push" else None
    return places
