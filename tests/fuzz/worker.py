"""Fuzzes one target: `python -m tests.fuzz.worker TARGET FOLDER SECONDS`. libFuzzer ends the process itself."""

import re
import sys
import time
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["todoboard"], enable_loader_override=False):
    from tests.fuzz.mutation import Mutator
    from tests.fuzz.seeds import TESTS, seeds_of, texts_in
    from tests.fuzz.targets import TARGETS

    SEEDS = seeds_of(sys.argv[1])
    for each in SEEDS:  # Some modules load on first use, and must be instrumented too.
        TARGETS[sys.argv[1]](each)

_MAX_BYTES = 64_000
_SLOW_SECONDS = 3
_SUSPECT_SECONDS = 0.05
_REPETITION = re.compile(rb"(.{1,64}?)\1{40,}")
_STRETCH = 4
_MOST_GROWTH = 11  # Four times the input costs 4 times as much if the work is linear, and 16 times if quadratic.
_SOURCES = {
    "readers": ["sources/**/*.py"],
    "hooks": ["sources/*/hooks.py", "sources/hooks/*.py"],
    "traces": ["sources/otlp/*.py"],
    "dialects": ["plans/**/*.py"],
    "shell": ["audit/shell/*.py", "audit/calls/*.py", "audit/checks/*.py"],
    "redaction": ["events/redaction.py", "events/cleaning.py"],
}


def main(name, folder, seconds):
    corpus, found = folder / "corpus" / name, folder / "found" / name
    for path in (corpus, found):
        path.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS):
        (corpus / f"seed-{number}").write_bytes(seed)
    words = [text for text in texts_in(*_SOURCES[name], under=TESTS.parent / "todoboard") if 0 < len(text) < 40]
    limits = [f"-max_total_time={seconds}", f"-max_len={_MAX_BYTES}", "-len_control=0", "-timeout=120"]
    # Without the scaling, most of the time would go to the few long inputs.
    options = [*limits, "-entropic_scale_per_exec_time=1", "-report_slow_units=120", f"-artifact_prefix={found}/"]
    atheris.Setup(
        [name, str(corpus), *options],
        _Trial(TARGETS[name], found).run,
        custom_mutator=Mutator(SEEDS, words, _mutate_bytes),
    )
    atheris.Fuzz()


class _Trial:
    """Runs inputs, and keeps those that fail or are slow. It raises nothing, so that one run finds many faults."""

    def __init__(self, target, found):
        self._target, self._found = target, found

    def run(self, data):
        if (spent := self._cpu_seconds_for(data)) > _SLOW_SECONDS:
            self._keep(data, f"slow-{len(data)}", f"{spent:.1f} s of CPU")
        elif spent > _SUSPECT_SECONDS:
            longer = _REPETITION.sub(lambda run: run[0] * _STRETCH, data)
            if longer != data and (stretched := self._cpu_seconds_for(longer)) > spent * _MOST_GROWTH:
                self._keep(longer, f"slow-{len(longer)}", f"{stretched:.1f} s of CPU, and {spent:.2f} s unstretched")

    def _cpu_seconds_for(self, data):
        began = time.process_time()
        try:
            self._target(data)
        except Exception as error:
            self._keep(data, _kind_of(error), "".join(traceback.format_exception(error, limit=-12)))
        return time.process_time() - began

    def _keep(self, data, kind, report):
        """Only the shortest of each kind."""
        path = self._found / f"{kind}.jsonl"
        if not path.exists() or len(data) < path.stat().st_size:
            path.write_bytes(data)
            path.with_suffix(".txt").write_text(report + "\n", errors="replace")


def _mutate_bytes(data, max_size):
    return atheris.Mutate(data, max_size)  # atheris replaces this function as fuzzing starts.


def _kind_of(error):
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if Path(frame.filename).is_relative_to(TESTS.parent / "todoboard")]
    last = (ours or frames)[-1]
    return f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
