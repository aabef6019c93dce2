"""Makes Unicode's bidirectional control characters visible in HTML.

Unicode's direction controls can make one command read as another, and reverse our own words after it.
"""

import re

from django.utils.safestring import SafeString, mark_safe

_CONTROLS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
_TAG_OR_CONTROL = re.compile(f"<[^>]*>?|([{_CONTROLS}])")


def spell_out_controls(html: SafeString) -> SafeString:
    """Replace each control with its code point. Attributes keep theirs, since forms send those back."""
    if not any(control in html for control in _CONTROLS):
        return html
    return mark_safe(_TAG_OR_CONTROL.sub(lambda found: f"[U+{ord(found[1]):X}]" if found[1] else found[0], html))
