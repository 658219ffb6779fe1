"""What a hook's logged runs say about it."""

from hooks_core.domain.events import STOP_EVENTS, EventName
from hooks_core.domain.hook import Hook, State
from hooks_core.records.runlog import RunStats
from hooks_core.support.text import count

SLOW_MS = 1000
SLOW_ON_EVERY_CALL_MS = 300
_ON_EVERY_CALL = (EventName.PRE_TOOL_USE, EventName.PERMISSION_REQUEST)
_GUARDS = {*_ON_EVERY_CALL, EventName.USER_PROMPT_SUBMIT, *STOP_EVENTS}


def advice(hook: Hook, stats: RunStats | None) -> list[str]:
    """Sentences for the person who looks after the hook; none if it is healthy."""
    if stats is None:
        never = f"It has never fired. To see whether it can, run: matcha hooks test {hook.event}"
        return [never] if hook.state is State.ACTIVE else []
    found = []
    if stats.failures * 2 >= stats.runs:
        effect = " A failed run lets the action go on." if hook.on_failure == "continue" else ""
        found.append(f"It failed {stats.failures:,} of {count(stats.runs, 'run')}.{effect}")
    if stats.noisy_passes and not stats.blocks and _GUARDS.intersection(hook.triggers):
        found.append(
            f"It exited 0 while printing on stderr in {count(stats.noisy_passes, 'run')}, and has never "
            "blocked. If that output is an error, it is letting everything by: to block, exit 2."
        )
    return found + _slowness(hook, stats)


def _slowness(hook: Hook, stats: RunStats) -> list[str]:
    seconds = f"{stats.median_ms / 1000:.1f} s"
    if stats.median_ms > hook.timeout * 800:
        return [f"It is slow: it usually takes {seconds} of its {hook.timeout:g} s timeout."]
    # Gates are meant to take their time, and nothing waits for a background hook.
    if hook.in_background or STOP_EVENTS.intersection(hook.triggers):
        return []
    if stats.median_ms < (SLOW_ON_EVERY_CALL_MS if hook.event in _ON_EVERY_CALL else SLOW_MS):
        return []
    return [
        f"It is slow: each {hook.event} waits {seconds} for it. "
        'Narrow it with a matcher or "if", or make it "async" if it decides nothing.'
    ]
