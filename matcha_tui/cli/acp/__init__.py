"""`matcha acp`: Matcha inside an editor, over the Agent Client Protocol on stdin and stdout."""

import asyncio
import logging
import os
import stat
import sys
from contextlib import redirect_stdout, suppress
from typing import cast

from acp import Agent, stdio_streams
from acp.core import DEFAULT_STDIO_BUFFER_LIMIT_BYTES, AgentSideConnection

from hooks_core.support.places import Places
from matcha_tui.agent.crashes import report_crash
from matcha_tui.agent.session.options import Options
from matcha_tui.agent.session.signals import on_ending_signals
from matcha_tui.cli.acp.agent import EditorAgent

_LAST_ANSWERS_SECONDS = 0.05
_FLUSH_SECONDS = 1


def run(options: Options) -> int:
    if not _is_pipe(0) or not (_is_pipe(1) or os.isatty(1)):
        print(
            "matcha: acp talks to an editor over pipes. Set `matcha acp` as your editor's agent command.",
            file=sys.stderr,
        )
        return 2
    logging.getLogger("acp").addHandler(_CrashLog(options.places))
    return asyncio.run(_serve(options))


def _is_pipe(descriptor: int) -> bool:
    mode = os.fstat(descriptor).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


class _CrashLog(logging.Handler):
    """The SDK answers a request that crashed, and logs the traceback. That belongs in a file."""

    def __init__(self, places: Places) -> None:
        super().__init__(logging.ERROR)
        self._places = places

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if error and not isinstance(error, ConnectionError):
            with suppress(OSError):
                print(f"matcha: {report_crash(error, self._places)}", file=sys.stderr)


async def _serve(options: Options) -> int:
    # The protocol gets a descriptor of its own; whatever else is printed goes to stderr.
    with redirect_stdout(os.fdopen(os.dup(1), "w")):
        os.dup2(2, 1)
        reader, writer = await stdio_streams(DEFAULT_STDIO_BUFFER_LIMIT_BYTES)
    agent = EditorAgent(options)
    # The SDK answers "method not found" for each part of its interface that the agent lacks.
    connection = AgentSideConnection(
        cast(Agent, agent), writer, reader, listening=False, observers=[agent.observe]
    )
    listening = asyncio.create_task(connection.listen())
    exit_code = 0

    def end(number: int) -> None:
        nonlocal exit_code
        exit_code = 128 + number
        listening.cancel()

    with on_ending_signals(end):
        await asyncio.wait([listening])
        await asyncio.sleep(_LAST_ANSWERS_SECONDS)  # for requests that came with the end of the input
        await agent.aclose()
        await connection.close()
        writer.close()
        with suppress(TimeoutError, ConnectionError):
            await asyncio.wait_for(writer.wait_closed(), _FLUSH_SECONDS)
    return exit_code
