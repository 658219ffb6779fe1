"""Testing a path against the fences."""

import re
from collections.abc import Iterable
from typing import NamedTuple

LINK, WRITE, READ = range(3)
"""What a fence forbids, each with those before it: to make or remove a link, to change, to read."""
BY_HOOK = "The hook"
"""How the reason starts for a fence that is a rule of the user's."""
CREDENTIALS = "Credentials and Matcha's own files are out of the sandbox's view."
EMPTY_FOLDER = "/dev/.empty"
"""What a hidden folder lists as. Test runners give up at a folder that cannot be listed."""


class Fence(NamedTuple):
    forbids: int
    pattern: str
    """Matches a whole absolute path. Python and Seatbelt both read it."""
    why: str
    """Who forbids it, in words for the model and the user."""
    spared: str = ""
    """A pattern for the paths that it leaves out."""
    ignores_case: bool = True

    @property
    def expression(self) -> str:
        spared = f"(?!(?:{self.spared})\\Z)" if self.spared else ""
        return f"(?s{'i' if self.ignores_case else ''}:{spared}(?:{self.pattern})\\Z)"


class Fences:
    def __init__(self, fences: Iterable[Fence]) -> None:
        self._fences = list(fences)
        self._any = [
            re.compile("|".join(fence.expression for fence in self._fences if fence.forbids >= act) or "(?!)")
            for act in (LINK, WRITE, READ)
        ]

    def against(self, act: int, path: str) -> Fence | None:
        """The first fence that forbids `act` at `path`."""
        if not self._any[act].match(path):
            return None
        return next(each for each in self._fences if each.forbids >= act and re.match(each.expression, path))
