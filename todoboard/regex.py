"""Regular expressions that are compiled when first used. The audit has hundreds, and a start needs none of them."""

import re
from typing import Any, cast


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """For a module's constants, in place of `re.compile`. Call its methods: the functions of `re` do not accept it."""
    return cast("re.Pattern[str]", _Uncompiled(pattern, flags))


class _Uncompiled:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, attribute)  # So this runs once for each method.
        return attribute
