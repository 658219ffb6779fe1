"""Commands about the work in hand: the project's instructions, tasks, jobs and the context window."""

from hooks_core.support.text import one_line
from matcha_tui.agent.facts import Ending
from matcha_tui.agent.loop.request.compaction import FULL_SHARE
from matcha_tui.agent.session.session import Session
from matcha_tui.commands.base import Frontend, UsageError
from matcha_tui.commands.columns import columns

_INIT = """\
{job} for coding agents that are new to this project. Read its README, build files and CI set-up first. In \
under 60 lines, give the commands to install, build, lint and test (a single test too), how the code is laid \
out, and conventions that are easy to miss. Write only what you found, with no general advice."""
_BAR = 20


async def init(session: Session, frontend: Frontend, text: str) -> Ending:
    root = session.places.root
    found = [path for name in ("AGENTS.md", "CLAUDE.md") if (path := root / name).exists()]
    path = found[0] if found else root / "AGENTS.md"
    name = path.name if root == session.places.launch else path
    job = f"Improve {name}, keeping what is still true," if found else f"Write {name}"
    return await session.send(f"{_INIT.format(job=job)}\n\n{text}".strip())


async def tasks(session: Session, frontend: Frontend, text: str) -> None:
    rows = [(task.id, task.status.replace("_", " "), one_line(task.subject, 200)) for task in session.tasks]
    frontend.say(columns(rows) or "This chat has no tasks. The model adds them for longer work.")


async def jobs(session: Session, frontend: Frontend, text: str) -> None:
    background = session.shell.jobs
    running = background.running
    verb, *ids = text.split() or [""]
    if not verb:
        rows = [f"{job.title}\n  {session.places.short(job.output.path)}" for job in running.values()]
        frontend.say("\n".join([*rows, "Stop one with /jobs stop ID."]) if rows else "No job is running.")
        return
    if verb != "stop" or not ids:
        raise UsageError("Usage: /jobs, /jobs stop ID or /jobs stop all")
    if unknown := [id for id in ids if id not in (*running, "all")]:
        raise UsageError(f"No job {unknown[0]} is running. /jobs lists those that are.")
    chosen = [job for job in running.values() if job.id in ids or "all" in ids]
    await background.stop(*chosen)
    background.news += [f"The user stopped background job {job.title}." for job in chosen]
    frontend.say("\n".join(f"Stopped job {job.title}." for job in chosen) or "No job is running.")


async def context(session: Session, frontend: Frontend, text: str) -> None:
    parts, window = session.open().context_use(), session.usage.context_window
    used = sum(part.tokens for part in parts)
    digits, column = len(f"{used:,}"), max(len(part.name) for part in parts)
    rows = [f"{name:<{column}}  {size:>{digits},} {'█' * round(_BAR * size / used)}" for name, size in parts]
    room = f" of {window:,} ({used / window:.0%})" if window else ""
    advice = f"The chat is compacted at {FULL_SHARE:.0%}, or now with /compact."
    frontend.say("\n".join([f"About {used:,} tokens{room}", *rows, advice]))
