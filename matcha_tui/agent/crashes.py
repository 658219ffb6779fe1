"""What becomes of an error that nobody expected: one line for the user, and a log file."""

import os
import time
import traceback

from hooks_core.support.atomic import replace_file
from hooks_core.support.errors import MatchaError
from hooks_core.support.masking import redact
from hooks_core.support.places import Places
from hooks_core.support.text import encodable, one_line, plain


def report_crash(error: BaseException, places: Places) -> str:
    """Write the traceback to a log, and return the line to show."""
    line = f"Unexpected error: {one_line(plain(redact(f'{type(error).__name__}: {error}')), 200)}"
    path = places.matcha_home / "logs" / f"crash-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.log"
    try:
        replace_file(path, encodable(redact("".join(traceback.format_exception(error)))).encode())
    except MatchaError:
        return line
    return f"{line} (details: {places.short(path)})"
