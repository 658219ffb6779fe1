"""The other agents that call Matcha's hooks."""

from collections.abc import Iterator

from hooks_core.bridge.status import connection_statuses
from matcha_tui.agent.doctor.finding import Finding, Status
from matcha_tui.agent.session.session import Session


def connections(session: Session) -> Iterator[Finding]:
    for found in connection_statuses(session.places):
        if found.is_connected:
            status = Status.BROKEN if found.fault else Status.WORKING
            yield Finding("Connected agents", found.title, status, found.fault, found.file)
