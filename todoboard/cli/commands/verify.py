"""`todoboard verify`: checks the logs' hash chains."""

import re
from collections import deque
from collections.abc import Iterable
from typing import BinaryIO, TextIO

import click

from todoboard.audit.findings import counted
from todoboard.cli.installation import installation
from todoboard.data_files import describe_damage
from todoboard.events.export import UnreadableExportError, read_verified
from todoboard.events.verifying import AlteredError, Survey

_KEPT_HEAD = re.compile(r"([0-9a-f]{64})(?:\s++(.*))?", re.IGNORECASE)


@click.command("verify")
@click.argument("file", type=click.File("rb"), required=False)
@click.option("--head", "heads", metavar="HASH", multiple=True, help="A head hash kept elsewhere, which must be there.")
@click.option("--heads", "heads_file", type=click.File(errors="replace"), help="What --print-heads printed earlier.")
@click.option("--print-heads", is_flag=True, help="Print every chain's head hash, to keep elsewhere.")
def command(file: BinaryIO | None, heads: tuple[str, ...], heads_file: TextIO | None, print_heads: bool) -> None:
    """Check the hash chains of the database, and SQLite's file, or the chains of the export in FILE.

    Exits with 0 if they are intact. Otherwise it names the first altered event, and exits with 1. A chain that was
    cut short or recomputed shows only against a head hash that was kept elsewhere.
    """
    kept = _kept_heads([*heads, *(heads_file or ())])
    survey = Survey(wanted=kept)
    try:
        if file:
            deque(read_verified(file, survey), maxlen=0)
        else:
            _verify_database(survey)
        erased = _find_heads(kept, survey)
    except UnreadableExportError as error:
        raise click.ClickException(str(error)) from None
    except AlteredError as error:
        click.echo(f"Altered. {error}", err=print_heads)
        raise SystemExit(1) from None
    if print_heads:
        for name, head in survey.heads.items():
            click.echo(f"{head} {name}")
    click.echo(_summary(survey, erased), err=print_heads)


def _verify_database(survey: Survey) -> None:
    with installation() as config:
        from sessions.archive.sqlite_file import first_fault
        from sessions.archive.verifying import verify_database

        if not config.database_url and (fault := first_fault()):
            raise click.ClickException(describe_damage(config.sqlite_file, fault))
        verify_database(survey)


def _kept_heads(lines: Iterable[str]) -> dict[str, str]:
    """Each hash, with the name of its chain if that was kept too."""
    heads = {}
    for line in filter(None, map(str.strip, lines)):
        if not (match := _KEPT_HEAD.fullmatch(line)):
            raise click.UsageError(f"{line[:80]!r} is not a head hash, which has 64 hexadecimal digits.")
        heads[match[1].lower()] = match[2] or ""
    return heads


def _find_heads(kept: dict[str, str], survey: Survey) -> int:
    """A log may have grown past its kept head. Returns how many are of sessions whose erasure is logged."""
    missing = {head: name for head, name in kept.items() if head not in survey.found}
    erased_heads = set(survey.erased_sessions.values())
    for head, name in missing.items():
        if head not in erased_heads and name.removeprefix("session ") not in survey.erased_sessions:
            whose = f" of {name}" if name and name.isprintable() else ""
            raise AlteredError(f"No event has the head hash{whose}, {head}: its log was cut, recomputed or removed.")
    return len(missing)


def _summary(survey: Survey, erased_heads: int) -> str:
    parts = [f"Intact: {counted(survey.events, 'event')} in {counted(survey.sessions, 'session')}"]
    if survey.erased:
        parts.append(f"{survey.erased} of them erased on record")
    if survey.project_records:
        parts.append(counted(survey.project_records, "project record"))
    if survey.wanted:
        parts.append(f"{counted(len(survey.found), 'kept head')} found")
    if erased_heads:
        parts.append(f"{counted(erased_heads, 'kept head')} of sessions erased on record")
    return "; ".join(parts) + "."
