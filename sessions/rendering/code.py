from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

# Lexers are regular expressions, and some take very long over text that is not in their language.
_MAX_CHARS = 30_000
_MAX_LINE_CHARS = 2_000


def highlighted(text: str, language: str) -> SafeString:
    if not language or len(text) > _MAX_CHARS or max(map(len, text.split("\n"))) > _MAX_LINE_CHARS:
        return escape(text)
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        lexer = get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return escape(text)
    return mark_safe(highlight(text, lexer, HtmlFormatter(nowrap=True, classprefix="t-")).removesuffix("\n"))
