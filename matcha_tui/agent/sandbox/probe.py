"""Trying a new sandbox before any command is trusted to it."""

import asyncio
import os
import tempfile
from pathlib import Path

from hooks_core.support.places import bash_path
from matcha_tui.agent.sandbox.backend import Backend
from matcha_tui.agent.sandbox.inside.fences import WRITE, Fence
from matcha_tui.agent.sandbox.layout import Layout, SandboxError
from matcha_tui.agent.sandbox.patterns import literal

_SECONDS = 20
_SCRIPT = """
{ : > "$1/free"; } || exit
exec 2>/dev/null
{ : >> "$2"; } && echo "a command could write outside it"
{ : < "$3"; } && echo "a command could read Matcha's home"
{ : > "$1/fenced"; } && echo "a command could make a forbidden file"
PATH=/usr/bin:/bin:$PATH; rm -f "$1/free"
echo holds
"""


async def probe(backend: Backend, layout: Layout) -> None:
    """Raises SandboxError. It tries only files of its own."""
    backend.set_fences("", [Fence(WRITE, literal(f"{backend.temporary}/fenced"), "")])
    with (
        tempfile.NamedTemporaryFile(dir=layout.outputs) as read_only,
        tempfile.NamedTemporaryFile(dir=layout.outputs.parent) as hidden,
        tempfile.TemporaryFile() as output,
    ):
        argv = [bash_path(), "-c", _SCRIPT, "probe", str(backend.temporary), read_only.name, hidden.name]
        streams = (output.fileno(), output.fileno())
        running = backend.start("", argv, Path("/"), {"PATH": os.environ.get("PATH", "")}, streams)
        await asyncio.wait([running.exited], timeout=_SECONDS)
        output.seek(0)
        said = output.read().decode(errors="replace").strip()
    if said != "holds":
        fault = said.partition("\n")[0].rstrip(".") or "a command gave no answer"
        raise SandboxError(f"It does not hold on this system: {fault}.")
