"""Parses Markdown checklists. Notes between the boxes are skipped, and indentation makes sub-steps."""

import re
from dataclasses import replace

from todoboard.plans.fields import lines_of
from todoboard.plans.items import Item
from todoboard.plans.plan import Status
from todoboard.regex import regex

_LINE = regex(r"(?m)^(?P<indent>[ \t]*+)(?:[-*+]|\d+[.)])?[ \t]*+\[(?P<mark>[ xX✓✔~>*/!-]?)\][ \t]++(?P<text>\S.*)")
_NUMBERED = regex(r"^[ \t]*+[\d.]+ \[.\] \[(?P<id>[^\]\s]+)\] (?P<text>\S.*)", re.MULTILINE)
_MARKS: dict[str, Status] = {
    **dict.fromkeys("xX✓✔", "completed"),
    **dict.fromkeys("~>*/", "in_progress"),
    "!": "blocked",
}


def parse(text: str, dash: Status = "in_progress") -> list[Item]:
    """Parse a checklist into items. `dash` is the status that `[-]` means, which differs between tools."""
    items: list[Item] = []
    ancestors: list[tuple[int, int]] = []
    for line in lines_of(_LINE, text):
        indent = len(line["indent"].expandtabs(4))
        while ancestors and ancestors[-1][0] >= indent:
            ancestors.pop()
        status = dash if line["mark"] == "-" else _MARKS.get(line["mark"], "pending")
        items.append(Item(line["text"].strip(), status, parent=ancestors[-1][1] if ancestors else None))
        ancestors.append((indent, len(items) - 1))
    return items


def with_listed_ids(items: list[Item], answer: str) -> list[Item]:
    """Give items without ids those that the tool's result lists for them, as `1. [ ] [ID] TEXT`."""
    ids = {line["text"]: line["id"] for line in lines_of(_NUMBERED, answer)}
    return [replace(item, native_id=item.native_id or ids.get(item.content)) for item in items] if ids else items
