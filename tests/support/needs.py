"""Things that a test may find missing. CI has them all, so there a gap is a failure."""

import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def shared(path):
    """A file among the reference samples and tools, which lie beside the checkout."""
    if not (SHARED / path).exists():
        missing(f"../shared/{path}")
    return SHARED / path
