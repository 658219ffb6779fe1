"""Bringing an agent's instruction files up to date before a request, and telling the user and the hooks."""

from hooks_core.domain.events import EventName
from hooks_core.domain.facts import Notice
from hooks_core.sources.extensions.instructions import InstructionFile
from hooks_core.support.text import Json
from matcha_tui.agent.loop.actor import Actor


def instruction_notices(actor: Actor) -> list[Notice]:
    """Each fault is told once in a chat, whichever agent meets it."""
    short = actor.state.hooks.places.short
    problems = actor.main.briefing.unreported(actor.briefing.refresh())
    return [Notice(f"{short(problem.file)}: {problem.message}", "warning") for problem in problems]


async def load_instructions(actor: Actor, reason: str = "") -> None:
    """Fire InstructionsLoaded for each file that is new to the agent. `reason` replaces their own."""
    for notice in instruction_notices(actor):
        actor.state.hooks.bus.publish(notice)
    for file in actor.briefing.take_new_files():
        if file.trigger or not actor.parent:  # the chat has announced those that every agent starts with
            await actor.fire(
                EventName.INSTRUCTIONS_LOADED, subject=reason or file.reason, details=_details(file)
            )


async def brief_again(actor: Actor, window: int) -> None:
    """After a compaction. The files return with the system text, and the skills in use as reminders."""
    for text in actor.briefing.after_compaction(window):
        if not any(waiting.startswith(text[:200]) for waiting in actor.conversation.reminders):
            actor.conversation.tell(text)
    await load_instructions(actor, "compact")


def _details(file: InstructionFile) -> Json:
    optional = {"parent_file_path": file.parent, "trigger_file_path": file.trigger}
    details: Json = {"file_path": str(file.path), "memory_type": file.kind}
    details |= {key: str(path) for key, path in optional.items() if path}
    return details | ({"globs": list(file.globs)} if file.globs else {})
