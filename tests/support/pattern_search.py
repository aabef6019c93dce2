"""Finds every regular expression in the source and the built-in check tables, and how each is applied."""

import ast
import importlib
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]

# Each function of `re` that takes a pattern, and the position of its `flags` argument.
_FLAGS_AT = {"compile": 1, "match": 2, "fullmatch": 2, "search": 2, "findall": 2, "finditer": 2, "split": 3}
_FLAGS_AT |= {"sub": 4, "subn": 4}
_IMPORTS = re.compile(r"(?m)^\s*(?:import re$|import re |from re |from todoboard.regex )")
_ANCHORED = {"match", "fullmatch"}
_MARK = re.compile(r"# Bounded input(?P<everywhere> in this module)? \((?P<chars>\d+) characters\): \w+ \w+")


@dataclass(frozen=True)
class Found:
    place: str
    pattern: re.Pattern
    method: str = "finditer"
    bound: int | None = None
    """The longest input, according to a `# Bounded input` comment."""


class _Names(dict):
    """A module's names. Any other name holds text that is known only at run time, and a plain word stands for it."""

    def __missing__(self, name):
        return _Word("word")


class _Word(str):
    """Stands for a value of any shape: its attributes are the same word, and as a collection it is empty."""

    def __getattr__(self, name):
        return self

    def __iter__(self):
        return iter(())

    __reversed__ = __iter__


def all_patterns():
    for path in sorted(path for package in ("todoboard", "sessions") for path in (ROOT / package).rglob("*.py")):
        source = path.read_text(encoding="utf-8")
        if _IMPORTS.search(source) and path != ROOT / "todoboard/regex.py":
            name = path.relative_to(ROOT)
            module = importlib.import_module(".".join(name.with_suffix("").parts).removesuffix(".__init__"))
            yield from patterns_in(source, vars(module), name.as_posix())
    for path in sorted((ROOT / "todoboard").rglob("*.toml")):
        table = tomllib.loads(path.read_text(encoding="utf-8"))
        for outcome in ("failed", "passed"):
            for kind, sources in table.get(outcome, {}).items():
                yield from (Found(f"{path.name}:{outcome}.{kind}", re.compile(each), "match") for each in sources)


def patterns_in(source, names, file):
    assert not re.search(r"(?m)^\s*(?:import re as|from re )", source), f"{file}: use `import re`, so they are found"
    tree, lines = ast.parse(source), source.split("\n")
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    for call in filter(_function_of, parents):
        ancestors = [call]
        while ancestors[-1] in parents:
            ancestors.append(parents[ancestors[-1]])
        given = dict(enumerate(call.args)) | {keyword.arg: keyword.value for keyword in call.keywords}
        flags = given.get("flags") or given.get(_FLAGS_AT[_function_of(call)]) or ast.Constant(0)
        for scope in _scopes(ancestors, names):
            pattern = re.compile(_value(given.get(0) or given["pattern"], scope), _value(flags, scope))
            for method in _methods(call, parents):
                yield Found(f"{file}:{call.lineno}", pattern, method, _bound(ancestors, lines))


def _function_of(node):
    """The function of `re` to which this node gives a pattern, if any. Our `regex` counts as `compile`."""
    name = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
    module, _, function = ("re.compile" if name == "regex" else name).partition(".")
    return function if module == "re" and function in _FLAGS_AT else None


def _value(node, scope):
    return eval(ast.unparse(node), dict(scope), _Names({"len": len, "map": map, "str": str} | scope))


def _scopes(ancestors, names):
    """One set of names for each turn of the enclosing loops, as far as they run over the module's constants."""
    scopes = [dict(names)]
    for node in reversed(ancestors):
        for loop in [node] if isinstance(node, ast.For) else getattr(node, "generators", []):
            if all(name.id in scopes[0] for name in ast.walk(loop.iter) if isinstance(name, ast.Name)):
                targets = [name.id for name in ast.walk(loop.target) if isinstance(name, ast.Name)]
                turns = f"[({', '.join(targets)},) for {ast.unparse(loop.target)} in {ast.unparse(loop.iter)}]"
                scopes = [s | dict(zip(targets, turn, strict=True)) for s in scopes for turn in eval(turns, s)]
    return scopes


def _methods(call, parents):
    """A compiled pattern counts as searched for, unless it is private and its module only ever anchors it."""
    methods = {_function_of(call)}
    if methods == {"compile"} and isinstance(parents[call], ast.Assign):
        name = getattr(parents[call].targets[0], "id", "")
        uses = [node for node in parents if isinstance(node, ast.Name) and node.id == name]
        if name.startswith("_"):
            methods = {getattr(parents[use], "attr", "") for use in uses if isinstance(use.ctx, ast.Load)}
    return sorted({method if method in _ANCHORED else "finditer" for method in methods - {"pattern"}})


def _bound(ancestors, lines):
    statement = next(node for node in ancestors if isinstance(node, ast.stmt))
    for number, line in enumerate(lines, 1):
        if (mark := _MARK.search(line)) and (mark["everywhere"] or number == statement.lineno - 1):
            return int(mark["chars"])
    return None
