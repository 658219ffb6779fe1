"""What the engine tells its observers."""

from dataclasses import dataclass
from typing import Literal

from hooks_core.domain.runs import HookRun
from hooks_core.support.lazy_dataclass import lazy_dataclass


@dataclass(frozen=True, slots=True)
class Fact:
    """Something that happened. A host may publish its own kinds on the same bus."""


@dataclass(frozen=True, slots=True)
class HookStarted(Fact):
    """A hook that can take time has started. Declared hooks only finish."""

    run: HookRun


@dataclass(frozen=True, slots=True)
class HookFinished(Fact):
    """A hook has ended, however it went."""

    run: HookRun


@dataclass(frozen=True, slots=True)
class HooksChanged(Fact):
    """Hooks, servers, their states or the problems in their files are no longer what they were."""


@lazy_dataclass(frozen=True)
class TrustChanged(Fact):
    trusted: bool


@lazy_dataclass(frozen=True)
class WakeRequested(Fact):
    """An async hook left a reminder that should start a turn if none is running."""


@dataclass(frozen=True, slots=True)
class Notice(Fact):
    """A line or a few for the user."""

    text: str
    level: Literal["info", "warning", "error"] = "info"
