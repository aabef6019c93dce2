"""Template filters for changed files and commits."""

from zlib import crc32

from django import template

register = template.Library()


@register.filter
def file_anchor(path: str) -> str:
    """The HTML id of a file in the Files tab."""
    return f"file-{crc32(path.encode()):x}"
