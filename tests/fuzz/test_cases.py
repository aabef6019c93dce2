"""What fuzzing has found stays mended, and the fuzzer's own parts keep working. atheris is not needed."""

from pathlib import Path

import pytest

from tests.fuzz.mutation import Mutator
from tests.fuzz.seeds import seeds_of
from tests.fuzz.targets import TARGETS, records_in
from tests.support.growth import cpu_limit

CASES = sorted(Path(__file__).parent.glob("cases/*/*"))


@pytest.mark.parametrize("case", CASES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_an_input_that_once_failed(case):
    with cpu_limit():
        TARGETS[case.parent.name](case.read_bytes())


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_has_seeds_that_it_takes_and_that_mutate_into_other_json(name):
    seeds = seeds_of(name)[::10]
    mutate = Mutator(seeds, ["word"], lambda data, size: data)
    for seed in seeds:
        TARGETS[name](seed)
    assert any(records_in(mutate(seeds[0], 64_000, number)) not in ([], records_in(seeds[0])) for number in range(5))
