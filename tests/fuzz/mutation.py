"""Changes an input inside its JSON. Changing its bytes would mostly test the JSON parser."""

import json
import random
from contextlib import suppress
from copy import deepcopy

from tests.fuzz.seeds import as_lines
from tests.fuzz.targets import records_in

_ODD_VALUES = (
    *(None, True, False, 0, -1, 0.5, 2**31, 2**63, 10**30, -1e300, float("inf"), float("nan")),
    *("", " ", "\0", "\ud800", "²", "9" * 5000, "0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00"),
    *([], [None], [[]], [{}], {}, {"type": []}),
)
_ODD_TEXTS = (*"\"'`\\\n\t ()[]{}<>|&;$#*=:/-~", "\0", "\ud800", "İ", "²", "\u2028", "$(", "${", "<<", "\\0", "\\ud800")
_NESTINGS = (
    *(("(", ")"), ("[", "]"), ("{", "}"), ('{"a":', "}"), ("$(", ")"), ('"$(', ')"'), ("${a:-", "}"), ("{ ", "; }")),
    *(("if a; then ", "; fi"), ("while a; do ", "; done"), ("a && ", ""), ("a | ", ""), ("eval ", ""), ("f(", ")")),
)


class Mutator:
    def __init__(self, seeds, words, mutate_bytes):
        """`words` are the texts that the code compares with, and `mutate_bytes` is libFuzzer's own mutation."""
        self._values = [owner[key] for seed in seeds for owner, key in _slots(records_in(seed))]
        self._texts = [value for value in self._values if isinstance(value, str)]
        self._words = words
        self._mutate_bytes = mutate_bytes

    def __call__(self, data, max_size, seed):
        self._random = random.Random(seed)
        records = records_in(data)
        if not records or self._random.random() < 0.05:
            return self._mutate_bytes(data, max_size)
        with suppress(RecursionError):
            for _ in range(self._random.randint(1, 3)):
                self._change(records)
            if len(changed := as_lines(records)) <= max_size:
                return changed
        return data

    def _change(self, root):
        slots = list(_slots(root)) or [([None], 0)]
        # A long text, such as a command, has more to get wrong than a number.
        weights = [1 + min(len(owner[key]), 60) / 6 if isinstance(owner[key], str) else 1 for owner, key in slots]
        [(owner, key)] = self._random.choices(slots, weights)
        value, pick, roll = owner[key], self._random.choice, self._random.random()
        if isinstance(value, str) and roll < 0.7:
            owner[key] = self._changed_text(value)
        elif (roll := self._random.random()) < 0.35:
            owner[key] = deepcopy(pick(_ODD_VALUES))
        elif roll < 0.55:
            owner[key] = deepcopy(pick(self._values))
        elif roll < 0.65:
            del owner[key]
        elif roll < 0.7:
            owner[key] = pick(([value], json.dumps(value)))
        elif isinstance(owner, list):
            owner[key:key] = [deepcopy(value) for _ in range(pick((1, 1, 1, 2, 50)))]
        else:
            owner[pick(self._words)] = deepcopy(pick((value, pick(self._values), pick(_ODD_VALUES))))

    def _changed_text(self, text):
        pick, roll = self._random.choice, self._random.random()
        if text.startswith(("{", "[")) and self._random.random() < 0.7:  # JSON that is quoted inside JSON.
            with suppress(ValueError):
                self._change(inner := [json.loads(text)])
                return json.dumps(inner[0] if inner else None)
        start = self._random.randint(0, len(text))
        end = min(start + pick((0, 0, 1, 3, 10, 50)), len(text))
        if roll < 0.15:
            return pick(self._words)
        if roll < 0.35:
            return self._mutate_bytes(text.encode(errors="replace") or b" ", len(text) * 4 + 20).decode(
                errors="replace"
            )
        if roll < 0.39:
            return self._stretched(text, start, end)
        new = pick(("", pick(_ODD_TEXTS), pick(self._words), f" {pick(self._words)} ", pick(self._texts)))
        return text[:start] + new + text[end:]

    def _stretched(self, text, start, end):
        """Repeats or nests a piece, to bring out deep recursion and time that grows faster than the text."""
        pick = self._random.choice
        piece = pick((text[start:end] or " ", f"{text[:50]}\n", pick(_ODD_TEXTS), f"{pick(self._words)} "))
        opening, closing = pick(((piece, ""), (piece, ""), pick(_NESTINGS)))
        times = pick((300, 3000, 20_000)) // len(opening + closing)
        return text[:start] + opening * times + text[start:end] + closing * times + text[end:]


def _slots(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from _slots(value[key])
