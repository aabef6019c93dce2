"""Converts tree-sitter's tree of a script into our own."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from tree_sitter import Node as Source

from todoboard.audit.shell import nodes
from todoboard.audit.shell.grammar import MAX_BYTES, Parsed, descendants, parsed
from todoboard.audit.shell.nodes import Node, Part, Redirections, Simple, UnsupportedError, Variable, Word

_MAX_DEPTH = 25
_MAX_SALVAGED = 200
_MAX_SALVAGED_BYTES = 4 * MAX_BYTES
"""Commands that lie inside each other cover the same text many times."""
_REMEMBERED_CHARS = 300
_JOINED = frozenset({"list", "pipeline", "negated_command", "redirected_statement"})
_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", "!": "!"}
_REDIRECTS = frozenset({"file_redirect", "herestring_redirect", "heredoc_redirect"})
_SUBSTITUTIONS = frozenset({"command_substitution", "process_substitution"})
_RESERVED = frozenset({"{", "}", "!", "if", "then", "elif", "else", "fi", "do", "done", "esac", "for", "coproc"})
_KEYWORDS = _RESERVED | {"while", "until", "case", "select", "function", "export", "local", "declare", "readonly"}
_ONLY_WORDS = re.compile(r"[\w./-]++(?: [\w ./:=@,+*-]{0,1000}+)?")
_ESCAPED = re.compile(r"\\\n|\\(.)")
_ESCAPED_IN_QUOTES = re.compile(r'\\\n|\\(["\\$`])')
_PLAIN_VARIABLE = re.compile(r"\$(\w+|[?@!])|\$\{(\w+|[?@!]|PIPESTATUS\[\d\]|pipestatus\[\d\])\}")
_NAME = re.compile(r"[A-Za-z_]\w*")


def parse(script: str) -> Node:
    """Return a script's tree, or raise `UnsupportedError`. The tree may be shared, and must not be changed."""
    return _remembered(script) if len(script) < _REMEMBERED_CHARS else _parse(script)


def _parse(script: str) -> Node:
    if _ONLY_WORDS.fullmatch(script) and (words := script.split())[0] not in _KEYWORDS:
        return Simple([(word,) for word in words], is_last=True)
    tree = parsed(script)
    if tree.root.has_error:
        raise UnsupportedError
    builder = _Builder(tree)
    block = builder.block(tree.root.children)
    if builder.last:
        builder.last.is_last = True
    return block


_remembered = lru_cache(maxsize=512)(_parse)


def salvage(script: str) -> Iterator[Simple]:
    """Yield whatever looks like a simple command in a script that cannot be followed."""
    try:
        tree = parsed(script)
    except UnsupportedError:
        return
    commands = [node for node in descendants(tree.root) if node.type == "command"]
    bytes_left = _MAX_SALVAGED_BYTES
    for node in commands[:_MAX_SALVAGED]:
        if (size := node.end_byte - node.start_byte) > bytes_left:
            continue
        bytes_left -= size
        try:
            builder = _Builder(tree)
            command = builder.statement(node)
            redirected = node.parent
            if redirected and redirected.type == "redirected_statement":
                command = builder.redirected(command, redirected.children_by_field_name("redirect"))
        except UnsupportedError:
            continue
        if isinstance(command, Simple):
            yield command


@dataclass
class _Builder:
    tree: Parsed
    depth: int = 0
    last: Simple | None = field(default=None, init=False)

    def block(self, children: Sequence[Source]) -> Node:
        """The statements among some nodes. Keywords and brackets are passed over."""
        statements: list[Node] = []
        for child in children:
            if child.is_named and child.type != "comment":
                statements.append(self.statement(child))
            elif child.type == "&" and statements:
                statements[-1] = nodes.Background(statements[-1])
        return statements[0] if len(statements) == 1 else nodes.Block(statements)

    def statement(self, node: Source) -> Node:
        build = _BUILDERS.get(node.type)
        if build is None or self.depth > _MAX_DEPTH:
            raise UnsupportedError
        self.depth += 1
        built = build(self, node)
        self.depth -= 1
        return built

    def joined(self, node: Source) -> Node:
        """The grammar reads `a && b 2>&1 | c` as `(a && b) 2>&1 | c`, so its grouping is undone and done again."""
        tokens: list[Node | str] = []
        stack = [node]
        while stack:
            part = stack.pop()
            if part.type in _JOINED:
                stack += reversed(part.children)
            elif part.type in _OPERATORS:
                tokens.append(_OPERATORS[part.type])
            elif part.type in _REDIRECTS:
                before = tokens[-1] if tokens else ""
                if isinstance(before, str):
                    tokens.append(self.redirected(Simple([]), [part]))
                else:
                    tokens[-1] = self.redirected(before, [part])
            elif part.type != "comment":
                tokens.append(self.statement(part))
        return _chain(tokens)

    def redirected(self, body: Node, redirects: Sequence[Source]) -> Node:
        if redirects and not isinstance(body, Simple | nodes.Redirected):
            body = nodes.Redirected(body, Redirections())
        for redirect in redirects:
            assert isinstance(body, Simple | nodes.Redirected)
            arguments = self._redirect(redirect, body.redirections)
            if isinstance(body, Simple):
                body.words += arguments
        return body

    def _redirect(self, node: Source, into: Redirections) -> list[Word]:
        """Returns the arguments that follow the redirection, which the grammar takes for part of it."""
        if node.type == "heredoc_redirect":
            raise UnsupportedError
        descriptor = node.child_by_field_name("descriptor")
        operator = next((child.type for child in node.children if not child.is_named), "")
        words = [self.word(child) for child in node.named_children if child.type not in {"file_descriptor", "comment"}]
        target = words[0] if words else ("",)
        if operator == "<<<":
            into.fed = target
        elif operator == "<" and target[0] in self.tree.heredocs:
            into.fed = (self.tree.heredocs[str(target[0])],)
        elif ">" in operator and not (operator == ">&" and target in {("1",), ("2",)}):
            stream = self.tree.text(descriptor) if descriptor else "1"
            into.hides_output |= stream == "1"
            into.hides_errors |= stream == "2" or "&" in operator
            into.writes.append(target)
        elif operator == ">&":
            into.hides_errors |= into.hides_output
        return words[1:]

    def command(self, node: Source) -> Node:
        command, redirects = Simple([]), []
        for child in node.children if node.type != "variable_assignment" else [node]:
            if child.type == "variable_assignment":
                command.assignments.append(self._assignment(child))
            elif child.type in _REDIRECTS:
                redirects.append(child)
            elif child.type == "subshell":
                if command.words != [("time",)]:
                    raise UnsupportedError
                return self.statement(child)
            elif child.type == "command_name" and self.tree.text(child) in _RESERVED:
                raise UnsupportedError
            elif child.type != "comment":
                command.words.append(self.word(child))
        self.last = command
        return self.redirected(command, redirects)

    def _assignment(self, node: Source) -> tuple[str, Word]:
        name, operator, *value = node.children
        word = self.word(value[0]) if value else ("",)
        is_plain = name.type == "variable_name" and operator.type == "="
        return self.tree.text(name).partition("[")[0], word if is_plain else (Variable("", "$…"), *word)

    def test(self, node: Source) -> Node:
        """`[ ... ]`, `[[ ... ]]` and `(( ... ))` become simple commands."""
        words, stack = [], [node]
        while stack:
            part = stack.pop()
            if part is node or part.type.endswith("_expression"):
                stack += reversed(part.children)
            elif part.type in _JOINED:
                raise UnsupportedError
            else:
                words.append(self.word(part))
        return Simple(words)

    def group(self, node: Source) -> Node:
        return self.test(node) if node.children[0].type == "((" else nodes.Block([self.block(node.children)])

    def subshell(self, node: Source) -> Node:
        return nodes.Subshell(self.block(node.children))

    def if_(self, node: Source) -> Node:
        clauses = [node, *(child for child in node.children if child.type in {"elif_clause", "else_clause"})]
        if len(clauses) > _MAX_DEPTH:
            raise UnsupportedError
        branches: list[tuple[Node | None, Node]] = []
        for clause in clauses:
            children = [child for child in clause.children if not child.type.endswith("_clause")]
            then = next((at for at, child in enumerate(children) if child.type == "then"), 0)
            branches.append((self.block(children[:then]) if then else None, self.block(children[then:])))
        built: Node | None = None
        for condition, body in reversed(branches):
            built = body if condition is None else nodes.If(condition, body, built)
        assert built is not None
        return built

    def while_(self, node: Source) -> Node:
        keyword, *condition, body = node.children
        return nodes.While(self.block(condition), self.block(body.children), until=keyword.type == "until")

    def for_(self, node: Source) -> Node:
        body, name = node.children[-1], node.child_by_field_name("variable")
        values = [self.word(value) for value in node.children_by_field_name("value")]
        if name is None:
            header = self.tree.source[node.start_byte : body.start_byte].decode(errors="replace")
            return nodes.For(_NAME.findall(header), None, self.block(body.children))
        is_listed = node.children[0].type == "for" and values
        return nodes.For([self.tree.text(name)], values if is_listed else None, self.block(body.children))

    def case(self, node: Source) -> Node:
        subject = self.word(node.children[1])
        arms = []
        for item in (child for child in node.children if child.type == "case_item"):
            if item.child_by_field_name("fallthrough"):
                raise UnsupportedError
            close = next(at for at, child in enumerate(item.children) if child.type == ")")
            patterns = [self.word(child) for child in item.children[:close] if child.is_named]
            arms.append((patterns, self.block(item.children[close:])))
        return nodes.Case(subject, arms)

    def function(self, node: Source) -> Node:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name is None or body is None:
            raise UnsupportedError
        redirects = node.children_by_field_name("redirect")
        built = nodes.Function(self.tree.text(name), self.redirected(self.statement(body), redirects))
        self.last = None
        return built

    def word(self, node: Source) -> Word:
        text = self.tree.text(node)
        if node.type in {"word", "command_name"} and not any(mark in text for mark in "\\\"'$`<"):
            return (text,)
        return tuple(self._parts(node, quoted=False)) or ("",)

    def _parts(self, node: Source, *, quoted: bool) -> Iterator[Part]:
        kind, text = node.type, self.tree.text(node)
        if kind in {"command_name", "concatenation", "translated_string"}:
            for child in node.children:
                yield from self._parts(child, quoted=quoted)
        elif kind == "string":
            yield from self._in_quotes(node)
        elif kind in {"raw_string", "ansi_c_string"}:
            yield text.removeprefix("$")[1:-1]
        elif kind in _SUBSTITUTIONS:
            yield nodes.Substitution(self.block(node.children) if "(<" not in text[:3] else nodes.Block([]))
        elif plain := _PLAIN_VARIABLE.fullmatch(text):
            yield Variable(plain[1] or plain[2], text, quoted)
        elif node.named_child_count:
            if kind == "arithmetic_expansion" and re.search(r"[^=!<>]=[^=]|\+\+|--", text):
                raise UnsupportedError
            yield Variable("", text if text.startswith("$") else f"${text}")
        else:
            yield _ESCAPED.sub(r"\1", text)

    def _in_quotes(self, node: Source) -> Iterator[Part]:
        """The grammar leaves line ends out of a string's content, so the text is taken from between expansions."""
        position = node.start_byte + 1
        for child in node.named_children:
            if child.type != "string_content":
                # An expansion's node may begin with the spaces before it.
                start = child.end_byte - len(self.tree.source[child.start_byte : child.end_byte].lstrip())
                yield from self._quoted_text(position, start)
                plain = _PLAIN_VARIABLE.fullmatch(self.tree.text(child).lstrip())
                yield from (
                    [Variable(plain[1] or plain[2], plain[0], True)] if plain else self._parts(child, quoted=True)
                )
                position = child.end_byte
        yield from self._quoted_text(position, node.end_byte - 1)

    def _quoted_text(self, start: int, end: int) -> Iterator[str]:
        if start < end:
            yield _ESCAPED_IN_QUOTES.sub(r"\1", self.tree.source[start:end].decode(errors="replace"))


def _chain(tokens: Sequence[Node | str]) -> Node:
    pipelines: list[list[Node | str]] = [[]]
    operators: list[str] = []
    for token in tokens:
        if isinstance(token, str) and token in {"&&", "||"}:
            operators.append(token)
            pipelines.append([])
        else:
            pipelines[-1].append(token)
    first, *rest = map(_pipeline, pipelines)
    return nodes.Chain(first, list(zip(operators, rest, strict=True))) if rest else first


def _pipeline(tokens: Sequence[Node | str]) -> Node:
    stages = [token for token in tokens if not isinstance(token, str)]
    if not stages or "!" in tokens[1:]:
        raise UnsupportedError
    body = stages[0] if len(stages) == 1 else nodes.Pipeline(stages)
    return nodes.Not(body) if tokens[0] == "!" else body


_BUILDERS: dict[str, Callable[[_Builder, Source], Node]] = {
    **dict.fromkeys(_JOINED, _Builder.joined),
    **dict.fromkeys(
        ("command", "declaration_command", "unset_command", "variable_assignment", "variable_assignments"),
        _Builder.command,
    ),
    "test_command": _Builder.test,
    "compound_statement": _Builder.group,
    "subshell": _Builder.subshell,
    "if_statement": _Builder.if_,
    "while_statement": _Builder.while_,
    "for_statement": _Builder.for_,
    "c_style_for_statement": _Builder.for_,
    "case_statement": _Builder.case,
    "function_definition": _Builder.function,
}
