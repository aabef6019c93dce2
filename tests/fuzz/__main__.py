"""Fuzzes each target in turn, and fails if any input was found."""

import shutil
import subprocess
import sys
from pathlib import Path

import click

from tests.fuzz.targets import TARGETS

FOLDER = Path(".fuzz")


@click.command()
@click.argument("targets", nargs=-1, type=click.Choice(list(TARGETS)))
@click.option("--seconds", type=click.IntRange(1), default=60, show_default=True, help="For each target.")
def main(targets, seconds):
    results = [_fuzz(name, seconds) for name in targets or TARGETS]
    sys.exit(0 if all(results) else 1)


def _fuzz(name, seconds):
    found, log = FOLDER / "found" / name, FOLDER / f"{name}.log"
    shutil.rmtree(found, ignore_errors=True)
    with log.open("w") as output:
        command = [sys.executable, "-m", "tests.fuzz.worker", name, FOLDER, str(seconds)]
        status = subprocess.run(command, stdout=output, stderr=output).returncode
    inputs = sorted(path for path in found.glob("*") if path.suffix != ".txt")
    ending = f"stopped early, see {log}" if status else log.read_text(errors="replace").splitlines()[-1]
    print(f"{name}: {ending}; {len(inputs)} found", *inputs, sep="\n  ", flush=True)
    return not (status or inputs)


main()
