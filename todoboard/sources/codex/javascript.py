"""Finds the tool calls in a Codex `exec` script by parsing it. The script is never run."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import tree_sitter_javascript
from pydantic import BaseModel
from tree_sitter import Language, Node, Parser

# Whatever lies only inside these runs exactly once, unless the script fails first.
_STRAIGHT_THROUGH = frozenset(
    {"program", "expression_statement", "lexical_declaration", "variable_declaration", "variable_declarator"}
    | {"await_expression", "call_expression", "arguments", "member_expression", "parenthesized_expression"}
    | {"array", "object", "pair", "assignment_expression", "template_string", "template_substitution"}
    | {"statement_block", "try_statement", "return_statement", "spread_element"}
)
# Of these, so does the part that decides how often the rest runs.
_DECIDING_PART = {
    "for_in_statement": "right",
    "if_statement": "condition",
    "ternary_expression": "condition",
    "binary_expression": "left",
}
_KEYWORDS = {"true": True, "false": False, "null": None, "undefined": None}
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": "", "\r\n": ""}
_MAX_MAPPED = 50
_MAX_STEPS = 100_000
_MAX_STRING_CHARS = 2**24


class ScriptCall(BaseModel):
    index: int
    tool: str
    arguments: Any = None
    known: bool
    """Its arguments are written out, and it runs exactly once."""


class _NotLiteralError(Exception):
    pass


def calls_in(source: str) -> list[ScriptCall]:
    """The script's `tools.NAME(...)` calls, in the order that they are written."""
    root = _parse(source)
    nodes = list(_descendants(root))
    literals = _Literals(nodes)
    exit_at = min((node.end_byte for node in nodes if _leaves_script(node)), default=root.end_byte)
    calls: list[ScriptCall] = []
    for node in sorted((node for node in nodes if _tool_of(node)), key=lambda node: node.end_byte):
        mapper = _mapper_of(node)
        try:
            each, known = literals.arguments(node, mapper), True
        except (_NotLiteralError, RecursionError, ValueError):
            each, known = [None], False
        known = known and not root.has_error and node.start_byte < exit_at and _runs_once(mapper or node)
        for arguments in each:
            calls.append(ScriptCall(index=len(calls) + 1, tool=_tool_of(node), arguments=arguments, known=known))
    return calls


def variables_in(source: str) -> list[str]:
    """The names of a script's variables, in the order of their first mention."""
    return list(dict.fromkeys(_text(node) for node in _descendants(_parse(source)) if node.type == "identifier"))


class _Literals:
    """Works out values that are written out, following constants that nothing can have changed."""

    def __init__(self, nodes: list[Node]) -> None:
        self.steps = 0
        self.bound: dict[str, Any] = {}
        self.mentions: dict[str, list[Node]] = {}
        for node in nodes:
            if node.type in ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"):
                self.mentions.setdefault(_text(node), []).append(node)

    def arguments(self, call: Node, mapper: Node | None) -> list[Any]:
        """What a call is given, each time that it is made."""
        given = _children(call.child_by_field_name("arguments"))
        if mapper is None:
            return [self.value(given[0]) if given else {}]
        items = self.value(_field(_field(mapper, "function"), "object"))
        bare = _field(call.parent, "parameter")
        parameters = [bare] if bare else _children(_field(call.parent, "parameters"))
        if not (given and isinstance(items, list) and len(items) <= _MAX_MAPPED and len(parameters) == 1):
            raise _NotLiteralError
        each = []
        try:
            for item in items:
                self.bound = _bindings(parameters[0], item)
                each.append(self.value(given[0]))
        finally:
            self.bound = {}
        return each

    def value(self, node: Node | None) -> Any:
        self.steps += 1
        if node is None or self.steps > _MAX_STEPS:
            raise _NotLiteralError
        match node.type:
            case "string" | "template_string" | "binary_expression":
                return self._string(node)
            case "number" | "unary_expression":
                number = _text(node).replace("_", "")
                return int(number) if number.lstrip("-").isdigit() else float(number)
            case "array":
                return [self.value(item) for item in _children(node)]
            case "object":
                return dict(map(self._member, _children(node)))
            case "identifier" | "shorthand_property_identifier":
                return self.bound[_text(node)] if _text(node) in self.bound else self._constant(node)
            case keyword if keyword in _KEYWORDS:
                return _KEYWORDS[keyword]
        raise _NotLiteralError

    def _member(self, node: Node) -> tuple[str, Any]:
        if node.type == "shorthand_property_identifier":
            return _text(node), self.value(node)
        key = node.child_by_field_name("key")
        if key is None or key.type == "computed_property_name":
            raise _NotLiteralError
        return self._string(key) if key.type == "string" else _text(key), self.value(node.child_by_field_name("value"))

    def _string(self, node: Node) -> str:
        if node.type == "binary_expression":
            if _text(node.child_by_field_name("operator")) != "+":
                raise _NotLiteralError
            pieces = [self.value(side) for side in _children(node)]
        else:
            pieces = [
                self.value(part.named_child(0)) if part.type == "template_substitution" else _unescape(_text(part))
                for part in _children(node)
            ]
        if not all(isinstance(piece, str) for piece in pieces) or sum(map(len, pieces)) > _MAX_STRING_CHARS:
            raise _NotLiteralError
        # Two escapes may spell one character between them.
        return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _constant(self, use: Node) -> Any:
        first, *others = self.mentions[_text(use)]
        declarator = first.parent
        if declarator is None or declarator.type != "variable_declarator" or first == use or not _runs_once(first):
            raise _NotLiteralError
        bound, self.bound = self.bound, {}  # A callback's parameters mean nothing where the constant was declared.
        try:
            value = self.value(declarator.child_by_field_name("value"))
        finally:
            self.bound = bound
        is_fixed = not isinstance(value, list | dict) and _text(declarator.parent).startswith("const")
        is_shadowed = not (_runs_once(use) or (bound and is_fixed)) or any(_is_declared(other) for other in others)
        if is_shadowed or not (
            is_fixed or all(other.start_byte >= use.start_byte and _runs_once(other) for other in others)
        ):
            raise _NotLiteralError
        return value


def _parse(source: str) -> Node:
    return Parser(_javascript()).parse(source.encode(errors="replace")).root_node


@cache
def _javascript() -> Language:
    return Language(tree_sitter_javascript.language())


def _descendants(root: Node) -> Iterator[Node]:
    stack = [root]
    while stack:
        yield (node := stack.pop())
        stack.extend(reversed(node.named_children))


def _ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def _children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def _text(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def _tool_of(node: Node) -> str:
    callee = node.child_by_field_name("function") if node.type == "call_expression" else None
    if callee is None or _text(callee.child_by_field_name("object")) != "tools":
        return ""
    return _text(callee.child_by_field_name("property") or callee.child_by_field_name("index")).strip("\"'")


def _field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def _mapper_of(call: Node) -> Node | None:
    """The whole of `LIST.map(item => CALL)`, which makes the call once for each item."""
    callback = call.parent
    if callback is None or callback.type != "arrow_function" or callback.parent is None:
        return None
    mapper = callback.parent.parent
    return mapper if _text(_field(_field(mapper, "function"), "property")) == "map" else None


def _bindings(parameter: Node, item: Any) -> dict[str, Any]:
    if parameter.type == "identifier":
        return {_text(parameter): item}
    names = _children(parameter) if parameter.type == "array_pattern" else []
    is_plain = all(name.type == "identifier" for name in names) and _text(parameter).count(",") == len(names) - 1
    if not (is_plain and isinstance(item, list) and len(item) >= len(names)):
        raise _NotLiteralError
    return dict(zip(map(_text, names), item, strict=False))


def _runs_once(node: Node) -> bool:
    return all(
        outer.type in _STRAIGHT_THROUGH or inner == _field(outer, _DECIDING_PART.get(outer.type, ""))
        for inner, outer in pairwise([node, *_ancestors(node)])
    )


def _is_declared(name: Node) -> bool:
    return name.parent is not None and name.parent.child_by_field_name("name") == name


def _leaves_script(node: Node) -> bool:
    if node.type == "call_expression":
        return _text(node.child_by_field_name("function")) == "exit"
    return node.type == "return_statement" and not any("function" in outer.type for outer in _ancestors(node))


def _unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1] or escape[2] or escape[3]
        return chr(int(code, 16)) if code else _ESCAPED.get(escape[4], escape[4])

    return _ESCAPE.sub(character, text)
