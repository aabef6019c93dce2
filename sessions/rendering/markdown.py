"""Renders agents' Markdown as sanitised HTML."""

import time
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
_MAX_STEPS = 25_000
_SPARE_STEPS = 200
_TOKENS_PER_STEP = 2
_MAX_GROWTH = 50
_HIGHLIGHTING_SECONDS = 0.3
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
    """Render Markdown with no raw HTML and no images. Very long or tangled text is shown preformatted."""
    if len(text) > _MAX_CHARS:
        return _preformatted(text)
    # A live page shows the same messages again with every event.
    return mark_safe((_cached if len(text) <= _CACHED_CHARS else _render)(text))


class _TooTangledError(Exception):
    """The text takes far more work than prose of its length does."""


class _Budget:
    """What one text may still use. The parser's work is counted, so a text reads the same on any machine."""

    def __init__(self, text: str) -> None:
        self.steps = min(2 * len(text) + _SPARE_STEPS, _MAX_STEPS)
        self.highlighting_seconds = _HIGHLIGHTING_SECONDS


def _preformatted(text: str) -> SafeString:
    return format_html("<pre>{}</pre>", text)


def _render(text: str) -> str:
    try:
        return _renderer()(text)
    except _TooTangledError:
        return _preformatted(text)


_cached = lru_cache(maxsize=512)(_render)


@cache
def _renderer() -> Callable[[str], str]:
    import nh3
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    parser.inline.ruler.before("text", "budget", _take_step)
    # As a rule that may end these blocks, it is also tried on each of their lines, and on each row of a table.
    parser.block.ruler.before("table", "budget", _take_step, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    for name, rule in _RULES.items():
        parser.add_render_rule(name, rule)
    cleaner = nh3.Cleaner(
        tags=_TAGS | _TABLE_TAGS,
        attributes=_ATTRIBUTES,
        url_schemes={"http", "https", "mailto"},
        link_rel="noopener noreferrer nofollow",
    )

    def render(text: str) -> str:
        html = parser.render(text, {"budget": _Budget(text)})
        if len(html) > _MAX_GROWTH * (len(text) + 1):  # A link's one definition can be used thousands of times.
            raise _TooTangledError
        return cleaner.clean(html)

    return render


def _take_step(state: Any, *_: Any) -> bool:
    """A rule that matches nothing, and is tried before all others."""
    budget = state.env["budget"]
    budget.steps -= 1
    if budget.steps < len(state.tokens) // _TOKENS_PER_STEP:
        raise _TooTangledError
    return False


def _code(renderer: Any, tokens: Sequence["Token"], at: int, options: Any, env: dict[str, _Budget]) -> str:
    budget, began = env["budget"], time.thread_time()
    language = next(iter(tokens[at].info.split()), "") if budget.highlighting_seconds > 0 else ""
    code = highlighted(tokens[at].content.removesuffix("\n"), language)
    budget.highlighting_seconds -= time.thread_time() - began
    return f"<pre><code>{code}</code></pre>"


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
