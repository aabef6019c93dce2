"""Splits a model's SQL into statements, and tells from their words which of them write to the todo tables."""

import re
from dataclasses import dataclass

from todoboard.regex import regex

TABLES = frozenset({"todos", "todo_deps"})

_TOKEN = regex(
    r"""(?P<comment>--[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?)
    |(?P<text>'[^']*+(?:''[^']*+)*+'?)
    |(?P<quoted>"[^"]*+"?|`[^`]*+`?|\[[^\]]*+\]?)
    |\w++|\S""",
    re.VERBOSE,
)
_LEADS_TO_TARGET = frozenset({"into", "update", "table", "to"})
_BEFORE_TARGET = frozenset({"or", "abort", "fail", "ignore", "replace", "rollback", "if", "not", "exists", "main", "."})


@dataclass(frozen=True)
class Statement:
    """One SQL statement."""

    text: str
    words: tuple[str, ...]
    """Its tokens in lower case, without comments. A string is `'`, unless it could name one of `TABLES`."""

    @property
    def verb(self) -> str:
        return self.words[0]

    @property
    def changes_rows(self) -> bool:
        return self.verb in ("insert", "replace", "update", "delete")

    @property
    def writes_todos(self) -> bool:
        """Whether it changes either of `TABLES`, or defines a trigger that does."""
        if self.verb in ("select", "explain"):
            return False
        words = [word for word in self.words if word not in _BEFORE_TARGET]
        return any(
            word in TABLES and (words[place - 1] in _LEADS_TO_TARGET or words[place - 2 : place] == ["delete", "from"])
            for place, word in enumerate(words)
        ) or (self.words[:3] == ("create", "unique", "index") and not TABLES.isdisjoint(words))

    @property
    def empties_todos(self) -> bool:
        return self.words in (
            ("delete", "from", "todos"),
            ("drop", "table", "todos"),
            ("drop", "table", "if", "exists", "todos"),
        )


def statements_in(query: str) -> list[Statement]:
    """The statements of a query, in order."""
    statements, start = [], 0
    words: list[str] = []
    for token in _TOKEN.finditer(query):
        if token[0] == ";":
            statements.append(Statement(query[start : token.start()], tuple(words)))
            start, words = token.end(), []
        elif token.lastgroup in ("text", "quoted"):
            name = token[0][1:-1].lower()
            words.append(name if name in TABLES else "'")
        elif token.lastgroup != "comment":
            words.append(token[0].lower())
    statements.append(Statement(query[start:], tuple(words)))
    return [statement for statement in statements if statement.words]
