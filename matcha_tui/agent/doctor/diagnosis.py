"""One thing in the user's set-up, and whether it works."""

from enum import StrEnum
from pathlib import Path

from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import Json


class Condition(StrEnum):
    WORKING = "working"
    WAITING = "waiting for trust"
    UNSUPPORTED = "unsupported"
    BROKEN = "broken"
    OFF = "off"


@lazy_dataclass(frozen=True)
class Diagnosis:
    area: str
    """The heading that it is listed under, such as Plugins."""
    name: str
    status: Condition
    reason: str = ""
    source: Path | None = None

    def to_json(self) -> Json:
        return {
            "area": self.area,
            "name": self.name,
            "status": self.status.value,
            "reason": self.reason or None,
            "source": str(self.source) if self.source else None,
        }
