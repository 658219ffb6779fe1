"""The one table of slash commands."""

from matcha_tui.agent.session.session import Session
from matcha_tui.commands import chat, settings, skills, status, work
from matcha_tui.commands.base import Frontend, SlashCommand
from matcha_tui.commands.columns import columns
from matcha_tui.commands.hooks import HOOK_COMMANDS
from matcha_tui.commands.undo import UNDO_COMMANDS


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
BY_NAME = {command.name: command for command in COMMANDS}
BY_NAME |= {"exit": BY_NAME["quit"], "new": BY_NAME["clear"]}


def commands_of(session: Session) -> list[SlashCommand]:
    """Matcha's own, then the user's, the project's and the plugins'."""
    return [*COMMANDS, *skills.skill_commands(session, BY_NAME)]
