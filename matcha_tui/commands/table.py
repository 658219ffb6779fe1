"""The one table of slash commands, and the routing of whatever the user submits."""

import re

from hooks_core.domain.facts import Notice
from hooks_core.support.errors import MatchaError
from matcha_tui.agent.facts import Ending, PromptReturned
from matcha_tui.agent.session.session import Session
from matcha_tui.commands import chat, settings, skills, status, work
from matcha_tui.commands.base import Frontend, SlashCommand, UsageError
from matcha_tui.commands.columns import columns
from matcha_tui.commands.hooks import HOOK_COMMANDS
from matcha_tui.commands.undo import UNDO_COMMANDS

# A path such as /etc/hosts starts a message, not a command.
_COMMAND = re.compile(r"/([\w:-]*)(?:\s+(.*))?", re.DOTALL)


async def _help(session: Session, frontend: Frontend, text: str) -> None:
    if not await frontend.show("help"):
        rows = [(f"/{command.name} {command.arguments}", command.summary) for command in commands_of(session)]
        rows += [("!COMMAND", "Run a shell command"), ("@PATH", "Attach a file, or a folder's listing")]
        frontend.say(columns(rows))


COMMANDS: tuple[SlashCommand, ...] = (
    SlashCommand("help", "Show the commands and keys", _help),
    SlashCommand("hooks", "See, test and manage hooks", status.hooks),
    SlashCommand("clear", "Start a new chat", chat.clear),
    SlashCommand(
        "compact", "Replace the chat with a summary, to free context", chat.compact, "[INSTRUCTIONS]"
    ),
    SlashCommand("context", "Show what fills the context window", work.context),
    SlashCommand("tasks", "Show the model's task list", work.tasks),
    SlashCommand("init", "Write an AGENTS.md for this project", work.init, "[WISHES]"),
    SlashCommand("resume", "Go back to an earlier chat", chat.resume, "[ID]"),
    *UNDO_COMMANDS,
    SlashCommand("model", "Pick the model", settings.model, "[NAME]"),
    SlashCommand("effort", "Show or set how hard the model reasons", settings.effort, "[LEVEL]"),
    SlashCommand("key", "Enter the model's API key", settings.key),
    SlashCommand("mode", "Show or set the permission mode", settings.mode, "[MODE]"),
    SlashCommand("jobs", "List or stop background commands", work.jobs, "[stop ID]"),
    SlashCommand("plugins", "Show the plugins, and switch them", status.plugins),
    SlashCommand("skills", "Show skills, commands, agents and instruction files", skills.skills),
    SlashCommand("mcp", "Show the MCP servers", status.mcp),
    SlashCommand("lsp", "Show the language servers", status.lsp),
    SlashCommand("permissions", "See and remove allow rules", status.permissions),
    SlashCommand("copy", "Copy the last reply", chat.copy),
    SlashCommand("theme", "Pick the colours", settings.theme),
    SlashCommand("quit", "Leave Matcha", chat.quit),
    *HOOK_COMMANDS,
)
_BY_NAME = {command.name: command for command in COMMANDS}
_BY_NAME |= {"exit": _BY_NAME["quit"], "new": _BY_NAME["clear"]}


def is_command(text: str) -> bool:
    return _COMMAND.fullmatch(text.strip()) is not None


def is_built_in(text: str) -> bool:
    return (found := _COMMAND.fullmatch(text.strip())) is not None and found[1].lower() in _BY_NAME


def commands_of(session: Session) -> list[SlashCommand]:
    """Matcha's own, then the user's, the project's and the plugins'."""
    return [*COMMANDS, *skills.skill_commands(session, _BY_NAME)]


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
    command = _BY_NAME.get(name.lower())
    if command is None:
        from difflib import get_close_matches

        names = [*_BY_NAME, *(each.name for each in commands_of(session))]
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
