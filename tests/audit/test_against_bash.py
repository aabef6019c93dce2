"""What the audit says of generated scripts, held against what real bash did with them."""

import os
import random
import re
import shutil

import pytest

from tests.audit.generated_scripts import Writer, run_in_bash
from tests.audit.story import runs_of

SCRIPTS = int(os.environ.get("TODOBOARD_TEST_SCRIPTS", "500"))


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_a_run_passed_or_failed_only_if_it_really_did(tmp_path):
    scripts = [Writer(random.Random(seed)).script() for seed in range(SCRIPTS)]
    wrong, told, really_ran = [], 0, 0
    for real in run_in_bash(scripts, tmp_path):
        for run in runs_of(real.script, real.output, real.exit_code):
            # A run that only the output shows, as in a script that could not be followed, has no name.
            names = real.ran if run.check.is_task else re.findall(r"\bt\d+", run.check.command)
            truths = [real.ran.get(name) for name in names]
            if run.result != "unknown" and run.result[:4] not in truths:
                wrong.append((len(real.script), run.check.command, run.result, real))
            told += run.result != "unknown"
        really_ran += sum(f"other {name} " not in real.script for name in real.ran)
    assert sorted(wrong, key=lambda each: each[0])[:5] == []
    assert told > really_ran / 3
