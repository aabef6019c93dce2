"""Renders a reply with each claim underlined, and followed by its verdict.

Marks go into the Markdown as Unicode noncharacters, and become markup only after the HTML has been sanitised.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from sessions.queries.claims import LinkedClaim
from sessions.rendering.markdown import markdown
from todoboard.audit.replies.claims import ClaimVerdict

_FIRST_START, _FIRST_END = 0xFDD0, 0xFDE0
"""Sixteen of each, which is as many sentences as a reply can have judged."""
_MARK = re.compile("[\ufdd0-\ufdef]")
_PIECE = re.compile('<(?:[^<>"]++|"[^"]*+")*+>|[\ufdd0-\ufdef]|[^<\ufdd0-\ufdef]++')
_TONES: dict[ClaimVerdict, str] = {
    "proved": "good",
    "stale": "warn",
    "unsupported": "bad",
    "contradicted": "bad",
    "cannot_tell": "",
}
_WORST_FIRST = ("bad", "warn", "", "good")
_CHECKS = {"test": "tests", "any": "checks"}


def marked_reply(text: str, claims: Sequence[LinkedClaim]) -> SafeString:
    """`text` is the reply, or the start of it."""
    shown = [each for each in claims if text.startswith(each.claim.statement.text, each.claim.statement.start)]
    if not shown:
        return markdown(text)
    sentences = [list(group) for _, group in groupby(shown, key=lambda each: each.claim.statement.start)]
    text = _MARK.sub("\ufffd", text)
    for number, (first, *_) in reversed(list(enumerate(sentences))):
        start, end = first.claim.statement.start, first.claim.statement.end
        text = f"{text[:start]}{chr(_FIRST_START + number)}{text[start:end]}{chr(_FIRST_END + number)}{text[end:]}"
    return mark_safe("".join(_with_markup(markdown(text), sentences)))


def _with_markup(html: str, sentences: Sequence[Sequence[LinkedClaim]]) -> Iterator[str]:
    """Each run of text is wrapped on its own, since a sentence may begin or end inside emphasis or a link."""
    tone, verdicts, enclosing = None, "", 0
    for piece in _PIECE.findall(html):
        if piece[0] == "<":
            enclosing += piece.startswith(("<a ", "<a>", "<code>")) - (piece in {"</a>", "</code>"})
            tone = None if piece in {"</p>", "</li>", "</tr>"} else tone
            yield _MARK.sub("", piece)
        elif not _MARK.match(piece):
            yield f'<span class="claim {tone}">{piece}</span>' if tone is not None and piece.strip("\n") else piece
        elif ord(piece) < _FIRST_END:
            tone = min(map(_tone, sentences[ord(piece) - _FIRST_START]), key=_WORST_FIRST.index)
        else:
            tone, verdicts = None, _verdicts(sentences[ord(piece) - _FIRST_END])
        if verdicts and not enclosing:
            yield verdicts
            verdicts = ""


def _tone(linked: LinkedClaim) -> str:
    claim = linked.claim
    # That nothing bears out "pre-existing" is no accusation.
    return (
        "warn" if claim.statement.says == "pre_existing" and _TONES[claim.verdict] == "bad" else _TONES[claim.verdict]
    )


def _verdicts(claims: Sequence[LinkedClaim]) -> str:
    return format_html_join("", " {}", ([_verdict(each, names_the_check=len(claims) > 1)] for each in claims))


def _verdict(linked: LinkedClaim, *, names_the_check: bool) -> str:
    claim, statement = linked.claim, linked.claim.statement
    subject = "pre-existing" if statement.says == "pre_existing" else _CHECKS.get(statement.check, statement.check)
    label = f"{subject}: {claim.badge}" if names_the_check else claim.badge
    reason = claim.reason.replace("`", "")
    marks = format_html('class="badge verdict {}" data-verdict="{}" title="{}"', _tone(linked), claim.verdict, reason)
    if linked.url:
        return format_html('<a {} href="{}">{}</a>', marks, linked.url, label)
    return format_html("<span {}>{}</span>", marks, label)
