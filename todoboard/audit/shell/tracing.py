"""Follows every way through a script at once, with each program free to succeed or fail.

Ways that differ only in commands that nobody asked about are joined as they go, which keeps their number small.
"""

from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase

from todoboard.audit.shell import builtins, launching, nodes
from todoboard.audit.shell.budget import Budget
from todoboard.audit.shell.nodes import Node, Simple, UnsupportedError, Word
from todoboard.audit.shell.places import Place
from todoboard.audit.shell.printing import Output
from todoboard.audit.shell.programs import Programs, command_of
from todoboard.audit.shell.script import Command, Script
from todoboard.audit.shell.states import (
    NONZERO,
    State,
    expand,
    expand_all,
    is_known,
    merged,
    resumed,
    split,
    with_status,
)
from todoboard.audit.shell.syntax import parse, salvage

_MAX_STATES = 96
_MAX_DEPTH = 60
_MAX_UNROLLED = 12
_MAX_VARIABLE_CHARS = 2_000
_DECLARE = frozenset({"export", "local", "declare", "typeset", "readonly"})


def trace(script: str, output: str, is_watched: Callable[[Sequence[str]], bool]) -> Script:
    """Return a script's commands and endings. It never fails, as agents send broken shell too.

    The endings keep apart the outcomes of the commands that `is_watched` picks, and agree with what `output` shows.
    """
    printed = Output(output)
    programs = Programs(printed, is_watched)
    tracer = _Tracer(programs, needs_pipe_status="pipestatus" in script.lower())
    try:
        endings = tracer.in_new_shell(parse(script), [State()], Place())
    except (UnsupportedError, RecursionError):
        return Script([command_of(node, State(), Place()) for node in salvage(script) if node.words], ())
    agreeing = list(filter(printed.agrees_with, endings)) if tracer.is_exact else endings
    return Script(list(programs.commands.values()), agreeing or endings)


class _Tracer:
    """Each method takes the states in which a construct may begin, and returns those in which it may end."""

    def __init__(self, programs: Programs, *, needs_pipe_status: bool) -> None:
        self.is_exact = True
        """False once there were too many ways to keep apart."""
        self._programs = programs
        self._budget = Budget()
        self._needs_pipe_status = needs_pipe_status
        self._functions: dict[str, Node] = {}
        self._locals: set[str] = set()
        self._depth = 0

    def run(self, node: Node, states: Sequence[State], place: Place) -> list[State]:
        going = [state for state in states if state.flow == "on"]
        if not going:
            return list(states)
        self._budget.spend(len(going))
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise UnsupportedError
        ended = self._construct(node, going, place)
        self._depth -= 1
        if len(going) < len(states):
            ended += (state for state in states if state.flow != "on")
        # A program's success and failure cannot be joined, and most commands are reached in only one way.
        return ended if len(states) == 1 and isinstance(node, Simple) and len(ended) < 3 else self._merged(ended)

    def in_new_shell(self, node: Node, states: Sequence[State], place: Place) -> list[State]:
        """Run a script to its end, and then its EXIT trap."""
        endings = []
        for state in self.run(node, states, place):
            if handler := state.value("trap"):
                after = self.run(
                    self._budget.parse(handler), [state.assigning("trap", None)._replace(flow="on")], place
                )
                endings += [each if each.flow == "exit" else each._replace(status=state.status) for each in after]
            else:
                endings.append(state)
        return endings

    def _construct(self, node: Node, states: list[State], place: Place) -> list[State]:  # noqa: C901
        match node:
            case Simple():
                return _exit_on_error(self._simple(node, states, place), place)
            case nodes.Block():
                for statement in node.statements:
                    states = self.run(statement, states, place)
                return states if node.statements else [state.ending_with("0") for state in states]
            case nodes.Chain():
                return self._chain(node, states, place)
            case nodes.Pipeline():
                return _exit_on_error(self._pipeline(node, states, place), place)
            case nodes.Not():
                ended = self.run(node.body, states, place._replace(tested=True))
                return [each._replace(status=str(int(each.ok))) if each.flow == "on" else each for each in ended]
            case nodes.Background():
                return self._background(node.body, states, place)
            case nodes.Subshell():
                return _exit_on_error(self._subshell(node.body, states, place), place)
            case nodes.Redirected():
                return self.run(node.body, states, place.redirected(node.redirections, states[0]))
            case nodes.If():
                return self._if(node, states, place)
            case nodes.While():
                return self._while(node, states, place)
            case nodes.For():
                return self._for(node, states, place)
            case nodes.Case():
                return self._case(node, states, place)
            case nodes.Function():
                if self._functions.setdefault(node.name, node.body) is not node.body:
                    raise UnsupportedError
                return [state.ending_with("0") for state in states]

    def _chain(self, node: nodes.Chain, states: list[State], place: Place) -> list[State]:
        tested = place._replace(tested=True)
        states = self.run(node.first, states, tested)
        for number, (operator, pipeline) in enumerate(node.rest, 1):
            going, passed_over = split(states, ok=operator == "&&")
            states = [*self.run(pipeline, going, place if number == len(node.rest) else tested), *passed_over]
        return states

    def _pipeline(self, node: nodes.Pipeline, states: list[State], place: Place) -> list[State]:
        ended = []
        for state in states:
            ways = [state._replace(status="0", pipe_status=())]
            for number, stage in enumerate(node.stages, 1):
                # Each stage starts from the state before the pipeline.
                outcomes = self._stage(stage, state._replace(printed=()), place.piped(node.stages[number:], state))
                ways = self._merged(self._joined(way, outcome) for way in ways for outcome in outcomes)
            ended += ways
        return ended

    def _stage(self, stage: Node, state: State, place: Place) -> list[State]:
        if isinstance(stage, Simple) and not state.variables and not place.in_loop:
            return self._simple(stage, [state], place)
        return self._subshell(stage, [state], place)

    def _joined(self, way: State, stage: State) -> State:
        self._budget.spend(1)
        status = way.status if way.pipefail and stage.ok else stage.status
        return State(
            status,
            *way[1:4],
            (*way.pipe_status, stage.status) if self._needs_pipe_status else (),
            way.variables,
            way.printed + stage.printed,
            way.may_have_passed | stage.may_have_passed,
            way.may_have_failed | stage.may_have_failed,
            way.surely_ran | stage.surely_ran,
        )

    def _subshell(self, body: Node, states: Iterable[State], place: Place) -> list[State]:
        inside = place._replace(in_loop=False) if place.in_loop else place
        return [
            state.with_history_of(ended).ending_with(ended.status)
            for state in states
            for ended in self.in_new_shell(body, [state.assigning("trap", None) if state.variables else state], inside)
        ]

    def _background(self, body: Node, states: list[State], place: Place) -> list[State]:
        ended = self._subshell(body, states, place.captured())
        return [job.assigning("!", builtins.JOB + job.status)._replace(status="0", pipe_status=()) for job in ended]

    def _if(self, node: nodes.If, states: list[State], place: Place) -> list[State]:
        holds, others = split(self.run(node.condition, states, place._replace(tested=True)), ok=True)
        ended = self.run(node.then, holds, place)
        return [*ended, *(self.run(node.otherwise, others, place) if node.otherwise else with_status(others, "0"))]

    def _while(self, node: nodes.While, states: list[State], place: Place) -> list[State]:
        place = place._replace(repeats=True)

        def one_round(state: State, status: str) -> tuple[list[State], list[State]]:
            tested = self.run(node.condition, [state], place._replace(tested=True, in_loop=False))
            holds, others = split(tested, ok=not node.until)
            return self.run(node.body, holds, place._replace(in_loop=True)), with_status(others, status)

        return self._repeat(states, one_round)

    def _for(self, node: nodes.For, states: list[State], place: Place) -> list[State]:
        place, repeated = place._replace(in_loop=True), place._replace(in_loop=True, repeats=True)

        def one_round(state: State, status: str) -> tuple[list[State], list[State]]:
            return self.run(node.body, [state.forgetting(node.names)], repeated), with_status([state], status)

        states = self._substitute(node.values or (), states, place)
        lists = {expand_all(node.values or (), state) for state in states}
        values = lists.pop()
        if lists or not 0 < len(values) <= _MAX_UNROLLED or not all(map(_is_literal, values)):
            return self._repeat(states, one_round)
        for number, value in enumerate(values):
            states = [state.assigning(node.names[0], value) if state.flow == "on" else state for state in states]
            states = resumed(self.run(node.body, states, place._replace(path=(*place.path, number))), "continue")
        return resumed(states, "break")

    def _repeat(
        self, states: list[State], one_round: Callable[[State, str], tuple[list[State], list[State]]]
    ) -> list[State]:
        """Go round a loop until nothing new can happen. A loop's exit code is its last round's, or 0."""
        ended: list[State] = []
        seen: list[State] = []
        waiting = [(state, "0") for state in states]
        while waiting:
            after_body, left = one_round(*waiting.pop())
            ended += left
            for state in resumed(after_body, "continue"):
                if state.flow != "on":
                    ended.append(state)
                elif (widened := merged([*seen, state], self._programs.watched)) != seen:
                    seen = widened
                    self._budget.spend(len(seen))
                    waiting.append((state, state.status))
        return resumed(ended, "break")

    def _case(self, node: nodes.Case, states: list[State], place: Place) -> list[State]:
        ended = []
        states = self._substitute([node.subject], states, place)
        for patterns, body in node.arms:
            fits = [(state, _fits(expand(node.subject, state), expand_all(patterns, state))) for state in states]
            ended += self.run(body, [state for state, fit in fits if fit is not False], place)
            states = [state for state, fit in fits if fit is not True]
        return [*ended, *with_status(states, "0")]

    def _substitute(self, words: Iterable[Word], states: list[State], place: Place) -> list[State]:
        """Run the `$(...)` in some words. bash turns `set -e` off in them."""
        for part in (part for word in words for part in word if isinstance(part, nodes.Substitution)):
            inside = place.captured()
            states = self._merged(
                ended._replace(errexit=state.errexit, pipe_status=())
                for state in states
                for ended in self._subshell(part.body, [state._replace(errexit=False)], inside)
            )
        return states

    def _simple(self, node: Simple, states: list[State], place: Place) -> list[State]:
        words = [*node.words, *node.redirections.writes, node.redirections.fed]
        words += [value for _, value in node.assignments]
        if nodes.Substitution not in {type(part) for word in words for part in word}:
            return [ended for state in states for ended in self._execute(node, state, place, "0")]
        if any(isinstance(part, nodes.Variable) and part.name == "?" for word in words for part in word):
            # Which command's code `$?` then holds depends on the order of the words.
            states = [each for state in self._substitute(words, states, place) for each in builtins.either(state)]
        else:
            states = self._substitute(words, states, place)
        return [ended for state in states for ended in self._execute(node, state, place, state.status)]

    def _execute(self, node: Simple, state: State, place: Place, substituted: str) -> list[State]:
        """`substituted` is the exit code of the last `$(...)`, which is that of a bare assignment."""
        command = command_of(node, state, place)
        self._budget.spend_on(node, command)
        program, arguments = command.words[0], command.words[1:]
        if not node.words or program in _DECLARE:
            return [self._assign(node, state, command, place).ending_with("0" if node.words else substituted)]
        if program in self._functions:
            return self._call(node, state, command, place)
        if program in builtins.BUILTINS:
            state = self._programs.note(node, state, command, place, state.status)
            ended = builtins.BUILTINS[program](state, arguments)
            is_stray = not place.in_function if program == "return" else not place.in_loop
            if is_stray and program in {"return", "break", "continue"}:
                raise UnsupportedError
            return ended
        if program == "eval" and all(map(is_known, arguments)):
            return self.run(
                self._budget.parse(" ".join(arguments)), [state], place.redirected(node.redirections, state)
            )
        if inner := launching.inner_script(command.words, command.fed):
            ended = self._inner_shell(node, state, inner, place)
        else:
            ended = self._programs.run(node, state, command, place, is_exact=self.is_exact)
        return [each._replace(flow="exit") for each in ended] if program == "exec" and arguments else ended

    def _assign(self, node: Simple, state: State, command: Command, place: Place) -> State:
        if command.words[0] in _DECLARE:
            state = state.forgetting(command.words[1:]) if command.words[0] != "export" else state
            self._locals.update(name for name, _ in node.assignments if command.words[0] != "export")
            self._locals.update(command.words[1:])
        for name, word in node.assignments:
            value = expand(word, state)
            is_kept = len(value) < _MAX_VARIABLE_CHARS and (is_known(value) or value.startswith(builtins.JOB))
            state = state.assigning(name, value if is_kept else None)
        return self._programs.note(node, state, command, place, "0")

    def _call(self, node: Simple, state: State, command: Command, place: Place) -> list[State]:
        inside = place.redirected(node.redirections, state)
        inside = inside._replace(in_function=True, in_loop=False, path=(*place.path, id(node)))
        start = state.forgetting(name for name, _ in node.assignments).with_arguments(command.words[1:])
        ended = resumed(self.run(self._functions[command.words[0]], [start], inside), "return")
        return [
            each.forgetting(self._locals).with_arguments(state.arguments).ending_with(each.status) for each in ended
        ]

    def _inner_shell(self, node: Simple, state: State, inner: launching.InnerScript, place: Place) -> list[State]:
        start = State().with_history_of(state)
        start = builtins.with_options(start, inner.options).assigning("cd", state.value("cd"))
        inside = place.redirected(node.redirections, state)
        inside = inside._replace(tested=False, in_loop=False, in_function=False, path=(*place.path, id(node)))
        if inner.is_detached:
            inside = inside.captured()
        else:
            start = start.with_arguments(inner.arguments)
        ended = [
            state.with_history_of(each).ending_with(each.status)
            for each in self.in_new_shell(self._budget.parse(inner.text), [start], inside)
        ]
        return [each for way in (state, *ended) for each in builtins.either(way)] if inner.is_detached else ended

    def _merged(self, states: Iterable[State]) -> list[State]:
        states = list(states)
        if len(states) > 1 and self.is_exact:
            states = merged(states, self._programs.watched)
            self.is_exact = len(states) <= _MAX_STATES
        return states if self.is_exact else merged((state._replace(printed=()) for state in states), 0)


def _exit_on_error(states: list[State], place: Place) -> list[State]:
    if place.tested:
        return states
    return [
        each._replace(flow="exit") if each.errexit and each.flow == "on" and not each.ok else each for each in states
    ]


def _is_literal(value: str) -> bool:
    return is_known(value) and not any(mark in value for mark in "*?[{")


def _fits(subject: str, patterns: Sequence[str]) -> bool | None:
    """Whether a `case` arm is taken, or None if that is not known."""
    if subject == NONZERO:
        return True if "*" in patterns else False if patterns == ("0",) else None
    if subject.isalnum() and all(pattern.isalnum() or pattern == "*" for pattern in patterns):
        return any(fnmatchcase(subject, pattern) for pattern in patterns)
    return True if "*" in patterns else None
