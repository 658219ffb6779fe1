"""The other agents that call Matcha's hooks."""

from collections.abc import Iterator

from hooks_core.bridge.status import connection_statuses
from matcha_tui.agent.doctor.diagnosis import Condition, Diagnosis
from matcha_tui.agent.session.session import Session


def connections(session: Session) -> Iterator[Diagnosis]:
    for found in connection_statuses(session.places):
        if found.is_connected:
            status = Condition.BROKEN if found.fault else Condition.WORKING
            yield Diagnosis("Connected agents", found.title, status, found.fault, found.file)
