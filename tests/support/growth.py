"""Generates hostile input from a pattern's parse tree, and measures how CPU time grows with the input's length."""

import random
import re
import signal
import time
from contextlib import contextmanager
from functools import cache
from re import _compiler, _parser
from typing import NamedTuple

_FACTOR = 8
_MOST_GROWTH = 24  # Eight times the input costs 8 times as much if the work is linear, and 64 times if quadratic.
_TRIES = 4
_MOST_ATTACKS = 100
_CPU_SECONDS = 3
_ALPHABET = "a1 A\n\t-_./:=,\\\"'([{<>}])#*@é\x1b\0"


class Attack(NamedTuple):
    """Text that leads into a repetition, repeats a piece, and ends so that the match fails."""

    start: str
    piece: str
    end: str = ""

    def text(self, repeats):
        return self.start + self.piece * repeats + self.end


class RunawayError(Exception):
    """The work used seconds of CPU on a few kilobytes."""


@contextmanager
def cpu_limit():
    """Interrupts exponential work, which would never end. Waiting for a busy processor does not count."""

    def stop(*_):
        raise RunawayError

    previous = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, _CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def cost(work, text):
    started = time.thread_time_ns()
    work(text)
    return max(time.thread_time_ns() - started, 1)


def grows_linearly(work, attack, repeats):
    """Noise seldom strikes twice, so one good measurement is enough. The texts differ each time, to defeat caches."""
    return any(
        cost(work, attack.text(size * _FACTOR)) < _MOST_GROWTH * cost(work, attack.text(size))
        for size in range(repeats, repeats + _TRIES)
    )


def attacks_on(pattern):
    """For each repetition in the pattern: its body, the text up to it, and the text after it, each repeated."""
    source = pattern.pattern
    tree, chance, attacks = _parser.parse(source, pattern.flags), random.Random(0), {}
    for _ in range(min(4 + len(source) // 20, 16)):
        parts = list(_sample(tree, chance))
        texts = [text for text, _ in parts]
        loops = [at for at, (_, body) in enumerate(parts) if body]
        for order, at in enumerate(loops):
            start, body = "".join(texts[:at]), parts[at][1]
            onward = ["".join(texts[at:stop]) for stop in loops[order + 1 : order + 3]]
            for piece in filter(None, (body, start + body, start, *onward)):
                attacks[Attack(start, piece, chance.choice(("\0", "!\n!", "\nx")))] = None
    return chance.sample(list(attacks), min(len(attacks), _MOST_ATTACKS))


def _sample(tree, chance):
    """Text that roughly matches, as pairs of a part and, where a repetition begins, a sample of its body."""
    for operator, value in tree:
        name = operator.name
        if name == "LITERAL":
            yield chr(value), ""
        elif name in ("IN", "ANY", "NOT_LITERAL"):
            members = _members(operator, tuple(value) if name == "IN" else value)
            yield chance.choice(members[: chance.choice((3, None))]), ""
        elif name == "BRANCH":
            yield from _sample(chance.choice(value[1]), chance)
        elif name in ("SUBPATTERN", "ATOMIC_GROUP"):
            yield from _sample(value[3] if name == "SUBPATTERN" else value, chance)
        elif name.endswith("_REPEAT"):
            least, most, body = value
            parts = list(_sample(body, chance))
            if most > 1 and most != least:
                yield "", "".join(text for text, _ in parts)
            if least or chance.random() < 0.6:
                yield from parts
                yield "".join(text for text, _ in parts) * max(least - 1, 0), ""
        elif name.startswith("ASSERT") and chance.random() < 0.5:
            yield from _sample(value[1], chance)


@cache
def _members(operator, value):
    """Some characters that a character class accepts."""
    accepts = _compiler.compile(_parser.SubPattern(_parser.State(), [(operator, value)]), re.UNICODE).match
    items = value if operator.name == "IN" else ()
    named = [chr(each) for kind, each in items if kind.name == "LITERAL"]
    named += [chr(each[0]) for kind, each in items if kind.name == "RANGE"]
    return [character for character in dict.fromkeys([*_ALPHABET, *named]) if accepts(character)] or ["a"]
