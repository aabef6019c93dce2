"""Positions and ranges in a conversation, which is ordered by time and then by log sequence number."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Self

from django.core.exceptions import BadRequest
from django.db.models import Q

BAD_CURSOR = "cursor: not one that this server gave out. Pass the previous page's `next`."

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_LAST_SEQ = 2**53


class Position(NamedTuple):
    """A point in a conversation. Its string form is used as a cursor."""

    at: datetime
    seq: int = _LAST_SEQ
    """By default, after everything that happened at that moment."""

    def __str__(self) -> str:
        return f"{(self.at - _EPOCH) // _MICROSECOND}_{self.seq}"

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            microseconds, seq = map(int, text.split("_"))
            return cls(min(max(_EPOCH + microseconds * _MICROSECOND, START.at), END.at), min(max(seq, 0), _LAST_SEQ))
        except (ValueError, OverflowError):
            raise BadRequest(BAD_CURSOR) from None

    @property
    def just_before(self) -> "Position":
        return Position(self.at, self.seq - 1) if self.seq else Position(self.at - _MICROSECOND)


START = Position(datetime(1969, 1, 1, tzinfo=UTC))
END = Position(datetime(9001, 1, 1, tzinfo=UTC))


class Span(NamedTuple):
    """A range of positions, excluding `after` and including `until`."""

    after: Position = START
    until: Position = END

    def holds(self, position: Position) -> bool:
        return self.after < position <= self.until

    def condition(self, field: str) -> Q:
        """A filter for rows in this span, by `seq` and the time in `field`. The range lets an index be used."""
        after, until = self
        return (
            Q(**{f"{field}__range": (after.at, until.at)})
            & ~Q(**{field: after.at, "seq__lte": after.seq})
            & ~Q(**{field: until.at, "seq__gt": until.seq})
        )
