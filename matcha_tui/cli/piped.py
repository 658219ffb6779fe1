"""Text piped into `matcha -p`."""

import select
import sys

from hooks_core.support.errors import MatchaError

LIMIT_MB = 10
PATIENCE_SECONDS = 3


def read_piped(*, required: bool) -> str:
    """Unless it is `required`, a pipe that stays silent is given up on: many callers leave one open."""
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    if not required and not select.select([sys.stdin], [], [], PATIENCE_SECONDS)[0]:
        print(
            f"Nothing came on standard input in {PATIENCE_SECONDS} s, so Matcha goes on without it. "
            "Add </dev/null to skip the wait.",
            file=sys.stderr,
        )
        return ""
    data = sys.stdin.buffer.read((LIMIT_MB << 20) + 1)
    if len(data) > LIMIT_MB << 20:
        raise MatchaError(
            f"Standard input is over {LIMIT_MB} MB. Save it to a file, and name that in the prompt."
        )
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").strip()
