"""`matcha -p`: one prompt, with nobody to ask."""

import asyncio
import sys

from hooks_core.domain.bus import Bus
from hooks_core.domain.facts import Notice
from hooks_core.domain.questions import REFUSE, Question
from hooks_core.support.errors import MatchaError
from matcha_tui.agent.facts import Ending
from matcha_tui.agent.session.options import Options
from matcha_tui.agent.session.session import Session
from matcha_tui.agent.session.signals import on_ending_signals, skippable
from matcha_tui.cli.piped import read_piped
from matcha_tui.cli.printer import CardRefused, Printer
from matcha_tui.commands.base import Screenless
from matcha_tui.commands.routing import is_built_in, submit

EXIT_CODES = {
    Ending.FINISHED: 0,
    Ending.FAILED: 1,
    Ending.INTERRUPTED: 1,
    Ending.LIMITED: 1,
    Ending.MISUSED: 2,
    Ending.BLOCKED: 3,
    Ending.HALTED: 3,
    Ending.GATE_UNPASSED: 3,
}


def run(options: Options, output_format: str) -> int:
    prompt, piped = options.first_prompt.strip(), ""
    if options.setup_only:
        prompt = ""
    elif prompt in ("", "-"):
        prompt = read_piped(required=True)
    elif not (is_built_in(prompt) or prompt.startswith("!")):
        piped = read_piped(required=False)
    if not (prompt or options.setup_only):
        print("matcha: -p needs a prompt, as an argument or on standard input.", file=sys.stderr)
        return EXIT_CODES[Ending.MISUSED]
    return asyncio.run(_Run(options, Printer(output_format, options.places)).complete(prompt, piped))


class _Run:
    def __init__(self, options: Options, printer: Printer) -> None:
        bus = Bus()
        self._facts, self._printer = bus.subscribe(), printer
        self._session = Session(options, self, bus)
        self._signal = 0

    async def ask(self, question: Question) -> str:
        """Refuse every card, and have it printed."""
        self._session.bus.publish(CardRefused(question))
        return REFUSE.id

    async def complete(self, prompt: str, piped: str) -> int:
        printing = asyncio.create_task(self._print())
        work = asyncio.create_task(self._work(prompt, piped))

        def end(number: int) -> None:
            self._signal = number
            if self._session.busy:
                self._session.interrupt()
            else:
                work.cancel()

        with on_ending_signals(end):
            await asyncio.wait([work, printing], return_when=asyncio.FIRST_COMPLETED)
            work.cancel()  # if the reader of our output has gone
            await asyncio.wait([work])
            with skippable(self._session.skip_session_end):
                await self._session.close()
            self._facts.close()
            await printing
        ending = Ending.INTERRUPTED if work.cancelled() else work.result()
        code = 128 + self._signal if self._signal else EXIT_CODES[ending]
        self._printer.finish(self._session, ending, code)
        return code

    async def _print(self) -> None:
        async for fact in self._facts:
            self._printer.show(fact)

    async def _work(self, prompt: str, piped: str) -> Ending:
        session = self._session
        try:
            if is_built_in(prompt):
                # Managing hooks must not run them: /hooks-untrust would start the very hooks it revokes.
                session.open()
            else:
                await session.start(defer_hooks=True)
        except MatchaError as error:
            session.bus.publish(Notice(str(error), "error"))
            return Ending.FAILED
        if session.options.setup_only:
            return await session.run_start_hooks()
        ending = await submit(session, Screenless(session.bus), prompt, piped)
        return await session.finish_jobs() if ending is Ending.FINISHED else ending
