"""/jobs: the commands that run in the background."""

from matcha_tui.agent.session.session import Session
from matcha_tui.commands.base import Frontend, UsageError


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
