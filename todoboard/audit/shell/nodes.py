"""The syntax tree of a shell script, reduced to what decides which commands run."""

from __future__ import annotations

from dataclasses import dataclass, field


class UnsupportedError(Exception):
    """The script is broken, too large, or uses something that we do not follow."""


@dataclass(frozen=True, slots=True)
class Variable:
    """`$name` or `${name}`. For anything more elaborate, `name` is empty."""

    name: str
    source: str
    quoted: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Substitution:
    """`$(...)`, backquotes or `<(...)`."""

    body: Node


Part = str | Variable | Substitution
Word = tuple[Part, ...]


@dataclass(slots=True)
class Redirections:
    """Where a command's output goes, and the text that it is fed."""

    writes: list[Word] = field(default_factory=list)
    fed: Word = ()
    hides_output: bool = False
    hides_errors: bool = False


@dataclass(slots=True, eq=False)
class Simple:
    """A program with its arguments, or assignments alone."""

    words: list[Word]
    assignments: list[tuple[str, Word]] = field(default_factory=list)
    redirections: Redirections = field(default_factory=Redirections)
    is_last: bool = False
    """Nothing follows it in the text of the script."""


@dataclass(slots=True)
class Block:
    """Statements, one after another."""

    statements: list[Node]


@dataclass(slots=True)
class Chain:
    """Pipelines joined by `&&` and `||`. The operator stands before its pipeline."""

    first: Node
    rest: list[tuple[str, Node]]


@dataclass(slots=True)
class Pipeline:
    """Commands joined by `|`."""

    stages: list[Node]


@dataclass(slots=True)
class Not:
    """`! pipeline`."""

    body: Node


@dataclass(slots=True)
class Background:
    """`statement &`."""

    body: Node


@dataclass(slots=True)
class Subshell:
    """`( statements )`."""

    body: Node


@dataclass(slots=True)
class Redirected:
    """A compound command with redirections."""

    body: Node
    redirections: Redirections


@dataclass(slots=True)
class If:
    """`if`. An `elif` is another `If` in `otherwise`."""

    condition: Node
    then: Node
    otherwise: Node | None


@dataclass(slots=True)
class While:
    """`while`, or `until`."""

    condition: Node
    body: Node
    until: bool


@dataclass(slots=True)
class For:
    """`for name in values`. `values` is None if they are not listed, as in `for ((...))`."""

    names: list[str]
    values: list[Word] | None
    body: Node


@dataclass(slots=True)
class Case:
    """`case`, with each arm's patterns and statements."""

    subject: Word
    arms: list[tuple[list[Word], Node]]


@dataclass(slots=True)
class Function:
    """A function's definition."""

    name: str
    body: Node


Node = Simple | Block | Chain | Pipeline | Not | Background | Subshell | Redirected | If | While | For | Case | Function
