"""Where submitted text goes: to a command, the shell or the model. Only a command loads the table."""

import re

from hooks_core.domain.facts import Notice
from hooks_core.support.errors import MatchaError
from hooks_core.support.lazy_pattern import lazy_pattern
from matcha_tui.agent.facts import Ending, PromptReturned
from matcha_tui.agent.session.session import Session
from matcha_tui.commands import skills
from matcha_tui.commands.base import Frontend, SlashCommand, UsageError

# A path such as /etc/hosts starts a message, not a command.
_COMMAND = lazy_pattern(r"/([\w:-]*)(?:\s+(.*))?", re.DOTALL)


def is_command(text: str) -> bool:
    return _COMMAND.fullmatch(text.strip()) is not None


def is_built_in(text: str) -> bool:
    return (found := _COMMAND.fullmatch(text.strip())) is not None and bool(_built_in(found[1]))


def _built_in(name: str) -> SlashCommand | None:
    from matcha_tui.commands.table import BY_NAME

    return BY_NAME.get(name.lower())


async def submit(session: Session, frontend: Frontend, text: str, material: str = "") -> Ending:
    """Run a /command or a !shell command, or send a message with `material` after it."""
    text = text.strip()
    if text.startswith("/") and not is_built_in(text):
        name = text.split()[0][1:]
        if (skill := skills.find_skill(session, name)) and skill.for_user:
            return await session.use_skill(skill.name, text, material)
        if why := skills.why_unusable(session, name):
            return _misused(session, text, why)
    if found := _COMMAND.fullmatch(text):
        return await _run(session, frontend, text, found[1], found[2] or "")
    if text in ("", "!"):
        return _misused(session, text, "Type a message, a /command, or ! and a shell command.")
    if text.startswith("!"):
        return await session.run_shell(text[1:].strip())
    return await session.send(text, material)


async def _run(session: Session, frontend: Frontend, text: str, name: str, arguments: str) -> Ending:
    command = _built_in(name)
    if command is None:
        from difflib import get_close_matches

        from matcha_tui.commands.table import BY_NAME, commands_of

        names = [*BY_NAME, *(each.name for each in commands_of(session))]
        close = get_close_matches(name.lower(), names, n=1)
        close = [each for each in names if each.endswith(f":{name}")] or close
        hint = f"Did you mean /{close[0]}?" if close else "/help lists them."
        return _misused(session, text, f"There is no command /{name}. {hint}")
    if arguments and not command.arguments:
        return _misused(session, text, f"/{command.name} takes no arguments.")
    if not arguments and command.arguments and not command.arguments.startswith("["):
        return _misused(session, text, f"Usage: /{command.name} {command.arguments}")
    try:
        return await command.run(session, frontend, arguments) or Ending.FINISHED
    except UsageError as error:
        return _misused(session, text, str(error))
    except MatchaError as error:
        session.bus.publish(Notice(str(error), "error"))
        return Ending.FAILED


def _misused(session: Session, text: str, why: str) -> Ending:
    session.bus.publish(Notice(why, "error"))
    session.bus.publish(PromptReturned(text))
    return Ending.MISUSED
