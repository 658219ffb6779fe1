"""Hints from the kernel about where to look.

inotify queues an event before the writing call returns, so reading the queue after a command needs no
waiting. watchfiles delivers later, from a thread, and cannot leave out ignored folders.
"""

import sys
from contextlib import suppress

Suspects = dict[str, set[str] | None]
"""By folder, the names to look at again; None for all of them."""


class Watch:
    """Where inotify is missing or has run out of watches, it has no hints and the whole tree is read."""

    def __init__(self) -> None:
        self._folders: dict[int, str] = {}
        self._inotify = None
        if sys.platform == "linux":
            from inotify_simple import INotify, flags, masks  # type: ignore[import-untyped]

            self._mask = flags.MODIFY | flags.CLOSE_WRITE | flags.ATTRIB | flags.CREATE | flags.DELETE
            self._mask |= masks.MOVE | flags.ONLYDIR | flags.DONT_FOLLOW
            self._overflowed, self._ended = flags.Q_OVERFLOW, flags.IGNORED
            with suppress(OSError):
                self._inotify = INotify()

    def add(self, path: str, folder: str) -> None:
        """Report changes in the directory at `path` under the name `folder`."""
        if self._inotify is None:
            return
        try:
            self._folders[self._inotify.add_watch(path, self._mask)] = folder
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            pass  # it cannot be listed either, and its parent reports when that changes
        except OSError:
            self.close()

    def take(self) -> Suspects | None:
        """Everything touched since the last call, or None if that is not known."""
        if self._inotify is None:
            return None
        touched: dict[str, set[str]] = {}
        for event in self._inotify.read(timeout=0):
            if event.mask & self._overflowed:
                return None
            if event.mask & self._ended:
                self._folders.pop(event.wd, None)
            elif event.name and event.wd in self._folders:
                touched.setdefault(self._folders[event.wd], set()).add(event.name)
        return dict(touched)

    def close(self) -> None:
        if self._inotify is not None:
            self._inotify.close()
            self._inotify = None
