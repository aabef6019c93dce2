"""Syntax highlighting of source code, with Pygments."""

import time

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

# Lexers are regular expressions, and some take very long over text that is not in their language.
_MAX_CHARS = 30_000
_MAX_LINE_CHARS = 2_000
# Seconds of the thread's own processor time, so that a busy machine uses none of it up.
_ALLOWANCE = 0.2
_ALLOWANCE_PER_CHAR = 1e-5


def highlighted(text: str, language: str) -> SafeString:
    """Return the code as highlighted HTML, or merely escaped if its language is unknown or it is too slow to lex."""
    if not language or len(text) > _MAX_CHARS or max(map(len, text.split("\n"))) > _MAX_LINE_CHARS:
        return escape(text)
    from pygments import format as format_tokens
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        lexer = get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return escape(text)
    tokens, deadline = [], time.thread_time() + _ALLOWANCE + _ALLOWANCE_PER_CHAR * len(text)
    for token in lexer.get_tokens(text):
        tokens.append(token)
        if time.thread_time() > deadline:
            return escape(text)
    return mark_safe(format_tokens(tokens, HtmlFormatter(nowrap=True, classprefix="t-")).removesuffix("\n"))
