"""The registry of todo tool styles, one module each."""

from todoboard.tools.style import Settings, Style
from todoboard.tools.styles.actions import Actions
from todoboard.tools.styles.capped import Capped
from todoboard.tools.styles.priority import Prioritised
from todoboard.tools.styles.replace import Replace
from todoboard.tools.styles.tree import Tree

STYLES: dict[str, type[Style]] = {style.name: style for style in (Replace, Actions, Tree, Capped, Prioritised)}
TOOL_NAMES = frozenset(name for style in STYLES.values() for name in style().tools)


class UnknownStyleError(ValueError):
    def __init__(self) -> None:
        super().__init__(f"No such style. Choose one of: {', '.join(STYLES)}.")


def style_named(name: str, settings: Settings | None = None) -> Style:
    if name not in STYLES:
        raise UnknownStyleError
    return STYLES[name](settings)
