"""Errors whose text is written for the user."""


class MatchaError(Exception):
    """Something that the user can put right; the message says what."""


class HookError(MatchaError):
    """A fault in a hook, its file or a request about it."""


class InvalidHookError(HookError, ValueError):
    """A hook's fields break a limit."""


class HookNotFoundError(HookError, LookupError):
    """No hook has that id, or it changed since it was listed."""

    def __init__(self) -> None:
        super().__init__(
            "That hook no longer exists. Ask Matcha to look at the hooks again, then repeat the change."
        )


class HookConflictError(HookError):
    """The change clashes with what is there: a name in use, or a hook still attached to agents."""


class UnreadableFileError(HookError):
    """A file cannot be read or parsed. The message names the place and the fix, not the file."""
