"""Shows text that a person is asked to allow, with nothing in it that they cannot see."""

import re
import unicodedata

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

_UNSEEN_CATEGORIES = frozenset({"Cc", "Cf", "Cn", "Co", "Cs", "Zl", "Zp", "Zs"})
# Letters, marks and symbols by category, which nevertheless draw nothing.
_BLANKS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U0001d159\U000e0100-\U000e01ef]"
)
_REDACTION_OR_UNUSUAL = re.compile(r"(\[redacted [a-zA-Z' :-]{1,60}\])|[^\t\n -~]")


def spelled_out(text: str) -> SafeString:
    """Escape a text, with its invisible characters as code points, and its redactions marked."""
    parts, end = [], 0
    for found in _REDACTION_OR_UNUSUAL.finditer(text):
        if found[1]:
            shown = format_html('<mark class="redacted">{}</mark>', found[1])
        elif unicodedata.category(found[0]) in _UNSEEN_CATEGORIES or _BLANKS.match(found[0]):
            shown = format_html('<mark class="invisible">[U+{}]</mark>', f"{ord(found[0]):04X}")
        else:
            continue
        parts += [escape(text[end : found.start()]), shown]
        end = found.end()
    return mark_safe("".join([*parts, escape(text[end:])]))


def has_redaction(text: str) -> bool:
    return "[redacted " in text
