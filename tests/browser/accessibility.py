"""Runs axe-core on a page."""

from functools import cache
from pathlib import Path

_AXE = Path(__file__).parent / "vendor" / "axe-core-4.14.1" / "axe.min.js"
_SERIOUS = ("serious", "critical")


def serious_violations(page):
    """What axe-core finds on the page as it stands, in light and in dark, as lines to read. Assert that it is []."""
    # Evaluated, since the content security policy would refuse a script element.
    if not page.evaluate("'axe' in window"):
        page.evaluate(_source())
    found = []
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        page.evaluate("Promise.allSettled(document.getAnimations().map(fade => fade.finished))")
        violations = page.evaluate("axe.run({resultTypes: ['violations'], preload: false}).then(r => r.violations)")
        found += [
            f"{scheme}: {violation['id']} at {node['target']}: {node['failureSummary']}"
            for violation in violations
            for node in violation["nodes"]
            if node["impact"] in _SERIOUS
        ]
    return found


@cache
def _source():
    return _AXE.read_text(encoding="utf-8") + ";null"
