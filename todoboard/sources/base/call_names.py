"""Unique ids for the tool calls of a model that reuses one id, as local models do with "call_0"."""

from dataclasses import dataclass, field

from todoboard.sources.base.values import digest

_IDS_REMEMBERED = 500


@dataclass
class _Uses:
    first: str
    """A digest of where the id was first used."""
    latest: str = ""
    unanswered: list[tuple[str, str]] = field(default_factory=list)
    """The name and a digest of the request, for each open call of the latest reply."""
    reply: str = ""


@dataclass
class CallNames:
    """Assigns a unique id to each tool call.

    For transcripts that may write one call twice, so that counting the uses of an id would count it twice.

    The first call keeps the agent's id, which hooks know it by. A later one is named after its place.
    """

    uses: dict[str, _Uses] = field(default_factory=dict)

    def call(self, call_id: str, place: object, request: object, reply: str = "") -> str:
        """Register a call, and return its unique id.

        `place` is the same for every copy of a call. Calls that share a `reply` are answered in order.
        """
        request = digest(request)
        origin = digest(place, request)[:10]
        uses = self.uses[call_id] = self.uses.pop(call_id, _Uses(first=origin))
        if len(self.uses) > _IDS_REMEMBERED:
            del self.uses[next(iter(self.uses))]
        if copied := next((name for name, asked in uses.unanswered if asked == request), None):
            return copied
        name = call_id if origin == uses.first else f"{call_id}:{origin}"
        uses.unanswered = [*(uses.unanswered if reply == uses.reply else ()), (name, request)]
        uses.latest, uses.reply = name, reply
        return name

    def current(self, call_id: str) -> str:
        """The unique id of the call that a result with this id belongs to."""
        if (uses := self.uses.get(call_id)) is None:
            return call_id
        return uses.unanswered[0][0] if uses.unanswered else uses.latest

    def result(self, call_id: str) -> str:
        name = self.current(call_id)
        if uses := self.uses.get(call_id):
            uses.unanswered, uses.reply = uses.unanswered[1:], uses.reply if uses.unanswered[1:] else ""
        return name
