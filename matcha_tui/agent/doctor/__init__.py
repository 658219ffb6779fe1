"""`matcha doctor`: all that this user's and project's set-up holds. It runs no hook, and asks no model."""

from matcha_tui.agent.doctor import extensions, machine, setup
from matcha_tui.agent.doctor.diagnosis import Diagnosis
from matcha_tui.agent.session.session import Session


async def examine(session: Session) -> list[Diagnosis]:
    """In the order in which they are listed. The session has not been started."""
    return [
        *await machine.model(session),
        *await machine.sandbox(session),
        *setup.plugins(session),
        *setup.hooks(session),
        *setup.connections(session),
        *extensions.extensions(session),
        *setup.declared(session),
        *await machine.servers(session),
        *setup.left_out(session),
        *extensions.unread(session),
        *setup.problems(session),
    ]
