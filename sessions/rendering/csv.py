"""Writes CSV whose cells a spreadsheet will not run as formulas."""

import csv
import io
import re
from collections.abc import Iterable

BYTE_ORDER_MARK = "\ufeff"
"""Without it, Excel reads the file in a local code page."""

# Where a formula could begin. A spreadsheet that is set to semicolons or tabs also starts cells inside ours.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[ "]*[=+\-@＝＋－＠])|^(?=\s)""")


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    """Return rows as CSV, with an apostrophe before anything that could start a formula."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_FORMULA.sub("'", cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return buffer.getvalue()
