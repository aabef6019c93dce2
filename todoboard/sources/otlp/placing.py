"""Decides which session and agent each span of a trace belongs to.

A span's ancestors settle it, but they end later, so they arrive later. Until then a span follows others of its run, or
waits. It waits only so long, since a running agent has to show, and then takes the likeliest place.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from todoboard.sources.otlp.outline import Node, Outline, Place, lineages

SHORT_WAIT = 5
"""Seconds for which a span waits when its place is likely."""
LONG_WAIT = 30
"""Seconds for which it waits when nothing points to one."""

_MOST_WAITING_SPANS = 500
_MOST_DOUBTFUL_RUNS = 50
# In nanoseconds. JavaScript cuts start times to the millisecond, so a span can seem to start before its cause ends.
_CLOCK_GRAIN = 2_000_000


class Link(NamedTuple):
    """A subagent, and the call that started it."""

    place: Place
    call_id: str
    start: int
    spans: set[str]
    """The spans that show it."""


class _Guess(NamedTuple):
    place: Place
    wait: float = 0


@dataclass
class _Run:
    """The spans that are known to be of one run of one agent."""

    name: str
    nodes: dict[str, Node] = field(default_factory=dict)
    session: str = ""
    tool: str | None = None
    depth: int = 0
    is_rooted: bool = False

    @property
    def start(self) -> int:
        return min(node.start for node in self.nodes.values())

    @property
    def waiting(self) -> dict[str, Node]:
        return {name: node for name, node in self.nodes.items() if node.is_waiting}

    def has(self, *kinds: str) -> bool:
        return any(node.kind in kinds for node in self.nodes.values())


class Placer:
    """Sets the places in one trace's outline."""

    def __init__(self, trace_id: str, outline: Outline) -> None:
        self._trace_id = trace_id
        self._outline = outline
        self._lineages = lineages(outline)
        self._runs = self._grouped()
        self._session = self._only_session()
        self._askers: dict[str, list[Node]] = defaultdict(list)
        for node in outline.values():
            for call_id in node.calls if node.kind == "model" else ():
                self._askers[call_id].append(node)

    def place(self, now: float) -> None:
        """Give a place to each span whose place is known, or that has waited long enough."""
        runs = [run for run in self._runs if run.waiting]
        is_crowded = sum(len(run.waiting) for run in runs) > _MOST_WAITING_SPANS
        is_scattered = sum(not (run.is_rooted or run.tool) for run in runs) > _MOST_DOUBTFUL_RUNS
        earlier_waits = False
        for run in runs:
            guess = self._known(run)
            if guess is None and run.tool is None:
                if is_scattered:
                    guess = _Guess(self._as_main(run).place)
                elif is_crowded or not earlier_waits:  # An earlier run may be this one's caller.
                    guess = self._guessed(run)
            elif guess is None:  # Its caller is placed well before this, unless the spans' parents form a loop.
                guess = _Guess(self._as_main(run).place, 2 * LONG_WAIT)
            waited = now - min(node.arrived for node in run.waiting.values())
            if guess and (is_crowded or is_scattered or max(waited, 0) >= guess.wait):
                self._settle(run, guess.place)
            else:
                earlier_waits = True

    def links(self) -> list[Link]:
        """The subagents whose calls are known. A link is never guessed."""
        links = []
        for run in self._runs:
            place = self._place_so_far(run)
            if run.tool and place and place.agent and (tool := self._outline[run.tool]).place not in (None, place):
                links.append(Link(place, tool.calls[0], run.start, {run.tool, *run.nodes}))
        return links

    def _grouped(self) -> list[_Run]:
        """The runs, each after the one that called it."""
        runs: dict[str, _Run] = {}
        for span_id, node in self._outline.items():
            if node.kind != "other":
                lineage = self._lineages[span_id]
                name = node.subagent or lineage.run or lineage.top
                run = runs.setdefault(name, _Run(name))
                run.nodes[span_id] = node
                run.session = run.session or lineage.session
                run.tool = run.tool or lineage.tool
                run.depth = max(run.depth, lineage.depth)
                run.is_rooted |= lineage.is_rooted
        return sorted(runs.values(), key=lambda run: (run.depth, run.start))

    def _only_session(self) -> str:
        """The session that the trace names, unless it names several. Subagents' own count only for want of others."""
        named = [(self._lineages[name].depth, node.session) for name, node in self._outline.items() if node.session]
        sessions = {session for depth, session in named if not depth} or {session for _, session in named}
        return sessions.pop() if len(sessions) == 1 else ""

    def _known(self, run: _Run) -> _Guess | None:
        """The place that follows from the run's own spans and their ancestors."""
        if place := self._place_so_far(run):
            return _Guess(place)
        says_nested = any(node.is_nested for node in run.nodes.values())
        if run.tool and (caller := self._outline[run.tool].place):
            # A tool that only calls other tools is no agent.
            return _Guess(Place(caller.session, run.name) if says_nested or run.has("model", "run") else caller)
        if says_nested and run.session:
            return _Guess(Place(run.session, run.name))
        if run.is_rooted and not says_nested:
            session = run.session or self._session
            return _Guess(Place(session or self._trace_id), 0 if session or run.has("model", "tool") else SHORT_WAIT)
        return None

    def _guessed(self, run: _Run) -> _Guess:
        """The likeliest place of a run whose ancestors are missing."""
        if place := self._place_of_asker(run):
            return _Guess(place)
        guess = self._as_main(run)
        if any(node.is_nested is False for node in run.nodes.values()):
            return guess
        running = self._running_at(run.start, run.session)
        if caller := self._caller_of(run, running):
            return _Guess(Place(caller.session, run.name), SHORT_WAIT)
        # A model's span is the first of a trace to end, so with nothing else afoot it is the main agent's.
        if run.has("model"):
            return guess
        return _Guess(guess.place, max(guess.wait, LONG_WAIT if running else SHORT_WAIT))

    def _as_main(self, run: _Run) -> _Guess:
        agent = run.name if any(node.subagent for node in run.nodes.values()) else None
        wait = 0 if run.session else SHORT_WAIT if self._session else LONG_WAIT
        return _Guess(Place(run.session or self._session or self._trace_id, agent), wait)

    @staticmethod
    def _place_so_far(run: _Run) -> Place | None:
        places = [node.place for node in run.nodes.values() if node.place]
        return next((place for place in reversed(places) if place.agent == places[0].agent), None)

    def _place_of_asker(self, run: _Run) -> Place | None:
        """The place of the model that asked for the calls which these spans execute or answer."""
        nodes = run.nodes.values()
        call_ids = {call_id for node in nodes for call_id in (node.calls if node.kind == "tool" else node.answers)}
        for call_id in sorted(call_ids):
            places = {asker.place for asker in self._askers.get(call_id, ())}
            if len(places) == 1 and (place := places.pop()):
                return place
        return None

    def _running_at(self, moment: int, session: str) -> list[Node]:
        """The latest span of each agent that had begun and not finished at a moment, in one session or in any."""
        latest: dict[Place, Node] = {}
        for run in self._runs:
            if (span := run.nodes.get(run.name)) and span.end <= moment + _CLOCK_GRAIN:
                continue
            for node in run.nodes.values():
                if node.place and node.start <= moment and session in ("", node.place.session):
                    latest[node.place] = max(latest.get(node.place, node), node, key=lambda each: each.start)
        return sorted(latest.values(), key=lambda node: node.start, reverse=True)

    def _caller_of(self, run: _Run, running: list[Node]) -> Place | None:
        """The place of a running agent that seems to have called this one."""
        names = {node.agent_digest for node in run.nodes.values()} - {""}
        for node in running:
            has_other_name = bool(names and node.agent_digest) and node.agent_digest not in names
            if has_other_name or (run.has("model", "run") and self._has_open_call(node.place, run.start)):
                return node.place
        return None

    def _has_open_call(self, place: Place | None, moment: int) -> bool:
        """Whether an agent's last reply before a moment asked for a call that had not finished by then."""
        ended = [node for node in self._outline.values() if node.place == place and node.end <= moment + _CLOCK_GRAIN]
        reply = max((node for node in ended if node.kind == "model"), key=lambda node: node.start, default=None)
        if reply is None:
            return False
        return len(reply.calls) > sum(node.kind == "tool" and node.start >= reply.start for node in ended)

    def _settle(self, run: _Run, place: Place) -> None:
        for span_id, node in run.waiting.items():
            if place.agent or run.tool:
                node.place = place
            elif place.session == self._trace_id and (node.kind == "run" or not node.session):
                node.place = place  # The session's name came too late. The turn at least stays in one piece.
            else:
                node.place = Place(self._lineages[span_id].session or place.session)
