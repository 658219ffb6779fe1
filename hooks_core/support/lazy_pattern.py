"""Regular expressions that are compiled at their first use. A start uses few of those that it imports."""

import re
from typing import Any, AnyStr, cast


class _LazyPattern:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        found = self.__dict__[name] = getattr(re.compile(self.pattern, self._flags), name)
        return found


def lazy_pattern(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Call its methods: the functions of `re` do not take it."""
    return cast("re.Pattern[AnyStr]", _LazyPattern(pattern, flags))
