"""Renders a command's output as HTML, as a terminal would have shown it."""

import re
from colorsys import rgb_to_hsv
from typing import TYPE_CHECKING

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

if TYPE_CHECKING:
    from rich.style import Style

_COLOUR_CODE = r"\x1b\[[0-9;]{0,60}m"
# Titles and links, cursor movements, and any other control character that a page cannot show.
_OTHER_CODE = (
    r"\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b\[[0-?]*[ -/]*[@-~]|\x1b[ -/]*[0-~]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]"
)
_CODE = re.compile(f"({_COLOUR_CODE})|{_OTHER_CODE}")
_HUES = ("red", "yellow", "green", "cyan", "blue", "magenta")


def terminal(output: str) -> SafeString:
    """Render output with its ANSI colours. Other control codes and overwritten text are removed."""
    text = "\n".join(map(_last_drawn, _CODE.sub(r"\1", output).split("\n")))
    if "\x1b" not in text:
        return escape(text)
    from rich.ansi import AnsiDecoder

    decoder, pieces = AnsiDecoder(), list[str]()
    for position, piece in enumerate(re.split(f"({_COLOUR_CODE})", text)):
        if position % 2:
            decoder.decode_line(piece)
        elif piece and (classes := _classes(decoder.style)):
            pieces.append(format_html('<span class="{}">{}</span>', classes, piece))
        else:
            pieces.append(escape(piece))
    return mark_safe("".join(pieces))


def _last_drawn(line: str) -> str:
    """A progress bar redraws its line after each carriage return. Colours that were set on the way still hold."""
    overdrawn, _, shown = line.rstrip("\r").rpartition("\r")
    return "".join(re.findall(_COLOUR_CODE, overdrawn)) + shown


def _classes(style: "Style") -> str:
    """Each colour becomes the nearest of six, which can be read on a light page and on a dark one."""
    names = [name for name in ("bold", "dim", "italic", "underline") if getattr(style, name)]
    for colour in filter(None, (style.color, style.bgcolor)):
        hue, saturation, _ = rgb_to_hsv(*colour.get_truecolor().normalized)
        if saturation > 0.25:
            names.append(_HUES[round(hue * 6) % 6])
            break
    return " ".join(f"ansi-{name}" for name in names)
