"""Renders agents' Markdown as sanitised HTML."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from sessions.rendering.code import highlighted

if TYPE_CHECKING:
    from markdown_it.token import Token

_MAX_CHARS = 100_000
_CACHED_CHARS = 8_000
_TAGS = {"p", "br", "hr", "a", "em", "strong", "s", "code", "pre", "span", "blockquote", "ul", "ol", "li"}
_TABLE_TAGS = {"table", "thead", "tbody", "tr", "th", "td"}
_ATTRIBUTES = {
    "a": {"href", "title"},
    "ol": {"start"},
    "p": {"class"},
    "span": {"class"},
    "pre": {"tabindex"},
    "table": {"tabindex"},
}
_WEB_LINKS = ("http://", "https://", "mailto:")


def markdown(text: str) -> SafeString:
    """Render Markdown with no raw HTML and no images. Very long text is shown preformatted."""
    if len(text) > _MAX_CHARS:
        return format_html("<pre>{}</pre>", text)
    # A live page shows the same messages again with every event.
    return mark_safe((_cached if len(text) <= _CACHED_CHARS else _render)(text))


def _render(text: str) -> str:
    return _renderer()(text)


_cached = lru_cache(maxsize=512)(_render)


@cache
def _renderer() -> Callable[[str], str]:
    import nh3
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    for name, rule in _RULES.items():
        parser.add_render_rule(name, rule)
    cleaner = nh3.Cleaner(
        tags=_TAGS | _TABLE_TAGS,
        attributes=_ATTRIBUTES,
        url_schemes={"http", "https", "mailto"},
        link_rel="noopener noreferrer nofollow",
    )
    return lambda text: cleaner.clean(parser.render(text))


def _code(renderer: Any, tokens: Sequence["Token"], at: int, *_: Any) -> str:
    language = next(iter(tokens[at].info.split()), "")
    return f"<pre><code>{highlighted(tokens[at].content.removesuffix(chr(10)), language)}</code></pre>"


def _image(renderer: Any, tokens: Sequence["Token"], at: int, *_: Any) -> str:
    """A link, since loading an image would tell its host who is reading."""
    label = f"[image: {escape(tokens[at].content)}]" if tokens[at].content else "[image]"
    return f"{_anchor(str(tokens[at].attrs['src']))}{label}</a>"


def _link(renderer: Any, tokens: Sequence["Token"], at: int, *_: Any) -> str:
    return _anchor(str(tokens[at].attrs["href"]))


def _anchor(target: str) -> str:
    # A path is on the agent's machine. As a link, it would lead somewhere on this server.
    return f'<a {"href" if target.lower().startswith(_WEB_LINKS) else "title"}="{escape(target[:2000])}">'


_RULES: dict[str, Callable[..., str]] = {
    "fence": _code,
    "code_block": _code,
    "image": _image,
    "link_open": _link,
    # A message's headings are no part of the page's outline.
    "heading_open": lambda *_: '<p class="title">',
    "heading_close": lambda *_: "</p>",
    "table_open": lambda *_: '<table tabindex="0">',
}
