"""Skills, commands, agent files and instruction files."""

import os
from collections.abc import Iterator

from hooks_core.sources.extensions.folders import UNREAD
from matcha_tui.agent.doctor.diagnosis import Condition, Diagnosis
from matcha_tui.agent.extensions.overview import KIND_HEADINGS, ExtensionState
from matcha_tui.agent.session.session import Session

_STATUSES: dict[ExtensionState, Condition] = {
    "working": Condition.WORKING,
    "waiting": Condition.WAITING,
    "unused": Condition.OFF,
    "broken": Condition.BROKEN,
}


def extensions(session: Session) -> Iterator[Diagnosis]:
    found = session.extensions()
    for kind, (area, _) in KIND_HEADINGS.items():
        for each in (each for each in found if each.kind == kind):
            reason = " ".join(filter(None, (each.reason, *each.faults)))
            yield Diagnosis(area, each.name, _STATUSES[each.state], reason, each.path)
            for why in each.ignored:
                yield Diagnosis(area, f"A part of {each.name}", Condition.UNSUPPORTED, why, each.path)


def unread(session: Session) -> Iterator[Diagnosis]:
    places = session.places
    for folder in (places.home, *places.project_folders):
        for name, instead in UNREAD.items():
            if os.path.exists(path := folder / name):
                why = f"Matcha does not read it. {instead}"
                yield Diagnosis("Other tools' settings", places.short(path), Condition.UNSUPPORTED, why, path)
