"""The shell's own commands, as far as they change its state or decide which way a script goes."""

import operator
import posixpath
import re
from collections.abc import Callable, Sequence

from todoboard.audit.shell.nodes import UnsupportedError
from todoboard.audit.shell.states import NONZERO, State, is_known

Builtin = Callable[[State, Sequence[str]], list[State]]
"""Takes the state and the arguments, and returns the states that may follow."""

_NAME = re.compile(r"[A-Za-z_]\w*")
_NUMBER = re.compile(r"\d{1,9}", re.ASCII)
_STEERING = re.compile(r"\b(?:exit|return|break|continue|set|exec)\b|=|\$")
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    **dict.fromkeys(("-eq", "=", "=="), operator.eq),
    **dict.fromkeys(("-ne", "!="), operator.ne),
    "-gt": operator.gt,
    "-ge": operator.ge,
    "-lt": operator.lt,
    "-le": operator.le,
}
JOB = "$job:"
"""Starts the value of `$!`, which goes on with the job's exit code."""


def either(state: State) -> list[State]:
    """Return the states after a command that may succeed or fail."""
    return [state.ending_with("0"), state.ending_with(NONZERO)]


def with_options(state: State, words: Sequence[str]) -> State:
    """Apply options such as `-euo pipefail`, as `set` and `bash` take them."""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word == "--":
            break
        if word[:1] in {"-", "+"} and word[1:].isalpha():
            on = word[0] == "-"
            if "e" in word or (word.endswith("o") and following == "errexit"):
                state = state._replace(errexit=on)
            if word.endswith("o") and following == "pipefail":
                state = state._replace(pipefail=on)
            if on and "n" in word:
                raise UnsupportedError  # It only reads what follows.
    return state


def in_folder(state: State, arguments: Sequence[str]) -> State:
    """Return the state after a `cd` that worked."""
    target = next((word for word in arguments if not word.startswith("-")), "$OLDPWD")
    folder = target if target.startswith(("~", "$")) else posixpath.join(state.value("cd") or "", target)
    return state.assigning("cd", posixpath.normpath(folder)[:1000])


def _set(state: State, arguments: Sequence[str]) -> list[State]:
    if not all(map(is_known, arguments)) and "--" not in arguments:
        raise UnsupportedError
    state = with_options(state, arguments)
    return [(state.with_arguments(None) if "--" in arguments else state).ending_with("0")]


def _leave(flow: str) -> Builtin:
    def leave(state: State, arguments: Sequence[str]) -> list[State]:
        code = arguments[0] if arguments else state.status
        if _NUMBER.fullmatch(code):
            ended = [state.ending_with(str(int(code) % 256))]
        else:
            ended = [state.ending_with(code)] if code == NONZERO else either(state)
        return [each._replace(flow="exit" if flow == "exit" else "return") for each in ended]

    return leave


def _break(state: State, arguments: Sequence[str]) -> list[State]:
    if arguments:
        raise UnsupportedError
    return [state.ending_with("0")._replace(flow="break")]


def _continue(state: State, arguments: Sequence[str]) -> list[State]:
    return [each._replace(flow="continue") for each in _break(state, arguments)]


def _shift(state: State, arguments: Sequence[str]) -> list[State]:
    count, known = arguments[0] if arguments else "1", state.arguments
    if known is None or not _NUMBER.fullmatch(count) or int(count) > len(known) or not all(map(is_known, known[:1])):
        return either(state.with_arguments(None))
    return [state.with_arguments(known[int(count) :]).ending_with("0")]


def _trap(state: State, arguments: Sequence[str]) -> list[State]:
    handler, *signals = [word for word in arguments if word != "--"] or [""]
    names = {signal.upper() for signal in signals}
    if names & {"ERR", "DEBUG", "RETURN"} and (
        _STEERING.search(re.sub(r"\$LINENO|\$\?", "", handler)) or " " not in handler
    ):
        raise UnsupportedError  # The handler may change where the script goes.
    if names & {"EXIT", "0"}:
        state = state.assigning("trap", None if handler == "-" else handler)
    return [state.ending_with("0")]


def _wait(state: State, arguments: Sequence[str]) -> list[State]:
    if not arguments:
        return [state.ending_with("0")]
    if arguments[-1].startswith(JOB) and not arguments[0].startswith("-"):
        return [state.ending_with(arguments[-1].removeprefix(JOB))]
    return either(state)


def _assign_unknown(state: State, arguments: Sequence[str]) -> list[State]:
    return either(state.forgetting(_NAME.findall(" ".join(arguments))))


def _unset(state: State, arguments: Sequence[str]) -> list[State]:
    if "-f" in arguments:
        raise UnsupportedError
    return [state.forgetting(arguments).ending_with("0")]


def _test(state: State, arguments: Sequence[str]) -> list[State]:
    operands = [word for word in arguments if word not in {"]", "]]", "))"}]
    holds = _compare(*operands) if len(operands) == 3 else None
    return either(state) if holds is None else [state.ending_with("0" if holds else "1")]


def _arithmetic(state: State, arguments: Sequence[str]) -> list[State]:
    if len(arguments) == 4 and arguments[1] in {"==", "!="}:
        return _test(state, [state.value(word) or word if _NAME.fullmatch(word) else word for word in arguments])
    return _assign_unknown(state, arguments)


def _compare(left: str, sign: str, right: str) -> bool | None:
    """Only exit codes and flags matter here, so only numbers are compared."""
    compare = _COMPARISONS.get(sign)
    if compare and all(_NUMBER.fullmatch(side) and side == str(int(side)) for side in (left, right)):
        return compare(int(left), int(right))
    if compare and {left, right} == {NONZERO, "0"}:
        return compare(left == NONZERO, right == NONZERO)
    return None


def _succeed(state: State, arguments: Sequence[str]) -> list[State]:
    return [state.ending_with("0")]


BUILTINS: dict[str, Builtin] = {
    **dict.fromkeys(("true", ":"), _succeed),
    "false": lambda state, arguments: [state.ending_with("1")],
    "set": _set,
    "exit": _leave("exit"),
    "return": _leave("return"),
    "break": _break,
    "continue": _continue,
    "shift": _shift,
    "trap": _trap,
    "wait": _wait,
    "unset": _unset,
    **dict.fromkeys(("read", "let", "mapfile", "readarray", "getopts"), _assign_unknown),
    **dict.fromkeys(("[", "[[", "test"), _test),
    "((": _arithmetic,
}
