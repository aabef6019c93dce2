"""The `--fail-on` option, which says what makes a command exit 1."""

from collections.abc import Collection, Sequence

import click

from todoboard.audit.documents import SessionDocument
from todoboard.audit.outcome.model import OutcomeState
from todoboard.audit.rules import FINDING_KINDS

_STATES: tuple[OutcomeState, ...] = ("failing", "unchecked")


def _parse(context: click.Context, parameter: click.Parameter, values: Sequence[str]) -> set[str]:
    choice = click.Choice([*_STATES, *FINDING_KINDS])
    return {choice.convert(kind.strip(), parameter, context) for value in values for kind in value.split(",")}


fail_on_option = click.option(
    "--fail-on",
    metavar="KIND",
    multiple=True,
    callback=_parse,
    help=f"Exit 1 only for this outcome ({', '.join(_STATES)}) or kind of finding ({', '.join(FINDING_KINDS)}). "
    "Repeat it, or use commas.",
)


def fails(session: SessionDocument, fail_on: Collection[str]) -> bool:
    """Whether a session has one of these outcomes or findings. With none given, any undismissed finding fails it."""
    kinds = {finding.kind for finding, dismissal in session.findings_with_dismissals() if not dismissal}
    return not {*kinds, session.outcome.state}.isdisjoint(fail_on or FINDING_KINDS)
