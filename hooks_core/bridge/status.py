"""Which agents are connected, and whether each connection still works."""

import os
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

from hooks_core.dialects import FOREIGN_DIALECTS, dialect_named, host_named
from hooks_core.dialects.common.connection import connection_command
from hooks_core.dialects.common.settings import read_settings
from hooks_core.editing.connections import connection_entries, host_file
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places
from hooks_core.support.text import one_line

_TRY_SECONDS = 70


@lazy_dataclass(frozen=True)
class ConnectionStatus:
    host: str
    title: str
    file: Path
    is_connected: bool
    fault: str = ""
    """Why Matcha's hooks do not run there, and the fix."""


def connection_statuses(places: Places) -> Iterator[ConnectionStatus]:
    for host in FOREIGN_DIALECTS:
        file = host_file(host, places)
        entries = connection_entries(read_settings(file))
        commands = {entry.handler["command"] for entry in entries}
        fault = _fault(host, commands, {entry.event for entry in entries}, places) if entries else ""
        yield ConnectionStatus(host, dialect_named(host).title, file, bool(entries), fault)


def _fault(host: str, commands: set[str], events: set[str], places: Places) -> str:
    dialect, fix = dialect_named(host), f"Run: matcha hooks connect {host}"
    for command in commands - {connection_command(host)}:
        try:
            gone = [word for word in shlex.split(command) if "/" in word and not os.path.exists(word)]
        except ValueError:
            return f"Its command was edited, and is broken. {fix}"
        if gone:
            return f"Matcha was moved or removed: {gone[0]} is gone, so no hook runs there. {fix}"
        return f"It calls another installation of Matcha: {one_line(command, 200)}. To use this one: {fix}"
    if missing := [event for event in host_named(host).events if event not in events]:
        return f"Its entries for {', '.join(missing)} are missing. {fix}"
    for file in dialect.user_files(places):
        if (switch := dialect.switch(read_settings(file))).off:
            return f"{switch.setting} in {places.short(file)} turns every hook off, Matcha's too."
    return _trial_fault(connection_command(host), places)


def _trial_fault(command: str, places: Places) -> str:
    """A call with no event goes the whole way and runs no hook."""
    try:
        done = subprocess.run(
            ["/bin/sh", "-c", command],
            input=b"{}",
            cwd=places.launch,
            capture_output=True,
            timeout=_TRY_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"Its command is broken: {error}"
    said = done.stderr.decode(errors="replace").partition(" To look into it")[0]
    return f"Its command is broken. {one_line(said, 400)}" if done.returncode else ""
