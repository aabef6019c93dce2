"""The outline of a trace: how the spans that have arrived hang together, without their content."""

from collections.abc import Container
from dataclasses import dataclass, field, replace
from typing import Literal

from pydantic import TypeAdapter

MOST_NODES = 1000


@dataclass(frozen=True, slots=True)
class Place:
    """The session that a span's events go to, and the subagent, if any."""

    session: str
    agent: str | None = None


@dataclass(slots=True, kw_only=True)
class Node:
    """One span in an outline. A span of kind `other` has no events, and only joins the others."""

    parent: str
    kind: Literal["model", "tool", "run", "other"] = "other"
    start: int = 0
    end: int = 0
    session: str = ""
    """The session that the span itself names."""
    subagent: str = ""
    """The subagent that the span itself names."""
    is_nested: bool | None = None
    """Whether its agent runs inside another's tool, if the span says."""
    agent_digest: str = ""
    """Of its agent's name."""
    calls: list[str] = field(default_factory=list)
    """The id of a tool's call, or those that a model asked for."""
    answers: list[str] = field(default_factory=list)
    """The calls whose results were new to a model."""
    arrived: float = 0
    """In seconds since the epoch."""
    place: Place | None = None
    """Never changes once it is set, as the log cannot."""

    @property
    def is_waiting(self) -> bool:
        return self.kind != "other" and self.place is None


Outline = dict[str, Node]
"""By span id, in order of arrival."""
OUTLINE: TypeAdapter[Outline] = TypeAdapter(Outline)


@dataclass(frozen=True, slots=True)
class Lineage:
    """What a span's known ancestors say about it, up to the nearest tool span."""

    top: str
    """The id at which the way up ends: that tool span's, that of a span that has not arrived, or else `root`."""
    is_rooted: bool = False
    tool: str | None = None
    depth: int = 0
    """How many tool spans are above it."""
    run: str | None = None
    """The outermost run on the way."""
    session: str = ""
    """The nearest one that is named on the way."""


def lineages(outline: Outline) -> dict[str, Lineage]:
    """Each span's lineage, in time linear in the outline's size. A loop of parents counts as a missing parent."""
    found: dict[str, Lineage] = {}
    for span_id in outline:
        path: dict[str, Node] = {}
        above = span_id
        while above in outline and above not in found and above not in path:
            path[above] = outline[above]
            above = outline[above].parent
        for name, node in reversed(path.items()):
            if (inherited := found.get(node.parent)) is None:
                inherited = Lineage(node.parent or "root", is_rooted=not node.parent)
            elif outline[node.parent].kind == "tool":
                inherited = Lineage(node.parent, tool=node.parent, depth=inherited.depth + 1)
            run = inherited.run or (name if node.kind == "run" else None)
            found[name] = replace(inherited, run=run, session=node.session or inherited.session)
    return found


def trimmed(outline: Outline, keep: Container[str] = ()) -> Outline:
    """Cut an outline to `MOST_NODES`: unrelated leaves go first, then the oldest. A span that waits stays."""
    parents = {node.parent for node in outline.values()}
    spare = [name for name, node in outline.items() if not node.is_waiting and name not in keep]
    spare.sort(key=lambda name: outline[name].kind != "other" or name in parents)
    dropped = set(spare[: max(len(outline) - MOST_NODES, 0)])
    return {name: node for name, node in outline.items() if name not in dropped}
