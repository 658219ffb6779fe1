"""`matcha doctor`: all that this user's and project's set-up holds. It runs no hook, and asks no model."""

import inspect
from collections.abc import Awaitable, Callable, Iterable

from matcha_tui.agent.doctor import connections, extensions, machine, setup
from matcha_tui.agent.doctor.diagnosis import Diagnosis
from matcha_tui.agent.session.session import Session

# In the order in which they are listed. Each gets a session that has not been started.
FINDERS: tuple[Callable[[Session], Iterable[Diagnosis] | Awaitable[Iterable[Diagnosis]]], ...] = (
    machine.model,
    machine.sandbox,
    setup.plugins,
    setup.hooks,
    connections.connections,
    extensions.extensions,
    setup.declared,
    machine.servers,
    setup.left_out,
    extensions.unread,
    setup.problems,
)


async def examine(session: Session) -> list[Diagnosis]:
    findings: list[Diagnosis] = []
    for finder in FINDERS:
        found = finder(session)
        findings += await found if inspect.isawaitable(found) else found
    return findings
