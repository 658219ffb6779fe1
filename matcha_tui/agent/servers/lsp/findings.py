"""Diagnostics as text for the model."""

from pathlib import Path

from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places
from hooks_core.support.text import count, one_line, plain

FINDING_LIMIT = 30


@lazy_dataclass(frozen=True, order=True)
class Finding:
    is_warning: bool
    path: Path
    line: int
    column: int
    message: str
    source: str
    """The checker's name, and its code for the rule."""

    def describe(self, places: Places) -> str:
        place = f"{places.short(self.path)}:{self.line}:{self.column}"
        severity = "warning" if self.is_warning else "error"
        return plain(f"{place}: {severity}: {one_line(self.message, 400)} ({one_line(self.source)})")


def report(findings: list[Finding], places: Places) -> str:
    """Errors come first, so that the limit cuts warnings."""
    if not (ordered := sorted(set(findings))):
        return ""
    lines = [found.describe(places) for found in ordered[:FINDING_LIMIT]]
    if len(ordered) > FINDING_LIMIT:
        lines.append(f"[cut: {len(ordered) - FINDING_LIMIT:,} more]")
    return "\n".join([f"Language servers report {count(len(ordered), 'problem')}:", *lines])
