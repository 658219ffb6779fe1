"""Files that also have a name outside. uv and pnpm install that way, from a cache that projects share."""

import os
import stat
from contextlib import suppress

SHARED = "It is a hard link to a file outside the sandbox. Replace the file, and do not write into it."


def has_name_outside(path: str, status: os.stat_result) -> bool:
    """Looks for its names in ever wider folders, as far as they are writable."""
    if status.st_nlink < 2 or not stat.S_ISREG(status.st_mode):
        return False
    if "/site-packages/" in path or "/node_modules/" in path:  # too many to search for
        return True
    missing, searched = status.st_nlink - 1, path
    while (folder := searched.rpartition("/")[0]) and not os.statvfs(folder).f_flag & os.ST_RDONLY:
        waiting = [folder]
        while waiting:
            with suppress(OSError), os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    if entry.path == searched:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
                    elif entry.inode() == status.st_ino and _is_writable_name(entry.path, status):
                        missing -= 1
            if missing <= 0:
                return False
        searched = folder
    return searched != path


def _is_writable_name(path: str, status: os.stat_result) -> bool:
    return os.path.samestat(os.lstat(path), status) and not os.statvfs(path).f_flag & os.ST_RDONLY
