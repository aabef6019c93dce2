"""Parses a script with tree-sitter-bash, around the places where that grammar reads a script differently from bash."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from todoboard.audit.shell.nodes import UnsupportedError

MAX_BYTES = 50_000
"""The longest script that is parsed, not counting its here-documents."""

_MAX_HEREDOCS = 100
_MAX_PARSES = 20
_MAX_PIPES = 600
"""The grammar takes quadratic time over a pipeline."""
_MAX_READS = 4_000
_READ_BYTES = 256
_HEREDOC = re.compile(rb"""(?<!<)<<(-?)[ \t]*+(?:'([^'\n]{1,80})'|"([^"\n]{1,80})"|\\?([\w.-]{1,80}))""")
_LINE = re.compile(rb"[^\n]*+\n|[^\n]++")
_LINE_END = re.compile(rb"(?<!\\)\n")
_PLACEHOLDER = b"todoboard-heredoc-%d"
_SIMPLE_COMMANDS = frozenset({"command", "declaration_command", "unset_command", "file_redirect"})
_MAY_SWALLOW_A_LINE = re.compile(rb"\A[^|]*+\|[^\n]*+\n|\n\\")


@dataclass(frozen=True, slots=True)
class Parsed:
    """A script's tree, in which each here-document reads `< PLACEHOLDER`."""

    root: Node
    source: bytes
    heredocs: dict[str, str]
    """Their texts, by placeholder."""

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")


def parsed(script: str) -> Parsed:
    """Parse a script. The tree may hold errors. Raises `UnsupportedError` if it would take too long."""
    original = script.encode(errors="replace")
    quoted: set[int] = set()
    for _ in range(_MAX_PARSES):
        source, heredocs = _without_heredocs(original, quoted)
        root = _parse(source)
        # What looked like a here-document may stand in a string or a comment.
        mistaken = next((each for each in heredocs if not _is_redirection(root, each.place)), None)
        if mistaken is None:
            texts = {each.placeholder: each.text for each in heredocs}
            return Parsed(*_with_lines_apart(root, source), texts)
        quoted.add(mistaken.origin)
    raise UnsupportedError


def descendants(root: Node) -> Iterator[Node]:
    """Yield a node and all below it, in the order of the text."""
    stack = [root]
    while stack:
        yield (node := stack.pop())
        stack += reversed(node.named_children)


@dataclass(frozen=True, slots=True)
class _Heredoc:
    origin: int
    """Where its `<<` stood in the script."""
    place: int
    """Where its `<` stands now."""
    placeholder: str
    text: str


def _without_heredocs(script: bytes, quoted: set[int]) -> tuple[bytes, list[_Heredoc]]:
    """The grammar fails on `<<EOF 2>&1 | tail` and `<<EOF; ls`, and a file's text is no work for a parser."""
    kept, heredocs, position = bytearray(), list[_Heredoc](), 0
    while (first := _HEREDOC.search(script, position)) and (line_end := _LINE_END.search(script, first.end())):
        if len(heredocs) > _MAX_HEREDOCS or len(kept) > MAX_BYTES:
            raise UnsupportedError
        body_start = line_end.end()
        for start in _HEREDOC.finditer(script, first.start(), line_end.start()):
            if start.start() in quoted:
                continue
            delimiter = start[2] or start[3] or start[4]
            body_end, rest = _last_line(script, body_start, delimiter, indented=bool(start[1]))
            text = script[body_start:body_end].decode(errors="replace")
            placeholder = _PLACEHOLDER % len(heredocs)
            kept += script[position : start.start()]
            heredocs.append(_Heredoc(start.start(), len(kept), placeholder.decode(), text))
            kept += b"< %b " % placeholder
            position, body_start = start.end(), rest
            if len(heredocs) > _MAX_HEREDOCS:
                raise UnsupportedError
        kept += script[position : line_end.end()]
        position = body_start
    return bytes(kept + script[position:]), heredocs


def _last_line(script: bytes, start: int, delimiter: bytes, *, indented: bool) -> tuple[int, int]:
    """Where the line that ends a here-document starts, and where the script goes on."""
    for line in _LINE.finditer(script, start):
        text = line[0].lstrip(b"\t") if indented else line[0]
        if text.rstrip(b"\r\n") == delimiter:
            return line.span()
        if text.startswith(delimiter + b")"):
            return line.start(), line.end() - len(text) + len(delimiter)
    return len(script), len(script)


def _is_redirection(root: Node, place: int) -> bool:
    token = root.descendant_for_byte_range(place, place + 1)
    return bool(token and token.type == "<" and token.parent and token.parent.type in {"file_redirect", "ERROR"})


def _with_lines_apart(root: Node, source: bytes) -> tuple[Node, bytes]:
    """After `a | b | c`, and before a backslash, the grammar may take the next line for more arguments."""
    for _ in range(_MAX_PARSES):
        ends = sorted(set(_swallowed_line_ends(root, source))) if _MAY_SWALLOW_A_LINE.search(source) else []
        if not ends:
            return root, source
        source = b";".join(source[start:end] for start, end in zip([0, *ends], [*ends, len(source)], strict=True))
        root = _parse(source)
    raise UnsupportedError


def _swallowed_line_ends(root: Node, source: bytes) -> Iterator[int]:
    stack = [root]
    while stack:
        node = stack.pop()
        children = [child for child in node.children if child.type != "comment"]
        stack += (child for child in children if source.find(b"\n", child.start_byte, child.end_byte) >= 0)
        if node.type in _SIMPLE_COMMANDS or node.type == "redirected_statement":
            for before, after in pairwise(children):
                if _LINE_END.search(source, before.end_byte, after.start_byte + 1):
                    yield before.end_byte


def _parse(source: bytes) -> Node:
    """Recovering from errors can take quadratic time. A budget of reads, unlike a timer, ends it at the same place."""
    if len(source) > MAX_BYTES or source.count(b"|") > _MAX_PIPES:
        raise UnsupportedError
    if len(source) <= _READ_BYTES:
        return Parser(_bash()).parse(source).root_node
    reads = 0

    def read(offset: int, point: object) -> bytes:
        nonlocal reads
        reads += 1
        return source[offset : offset + _READ_BYTES] if reads <= _MAX_READS else b""

    tree = Parser(_bash()).parse(read)
    if tree is None or reads > _MAX_READS:
        raise UnsupportedError
    return tree.root_node


@cache
def _bash() -> Language:
    return Language(tree_sitter_bash.language())
