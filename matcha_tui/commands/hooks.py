"""The `/hooks-*` commands. They need no screen and no model, and stay out of the menu."""

from typing import TYPE_CHECKING

from hooks_core.system import HookSystem
from matcha_tui.commands import hooks_text
from matcha_tui.commands.base import Frontend, SlashCommand, UsageError

if TYPE_CHECKING:
    from matcha_tui.agent.session.session import Session


def trust_everything(system: HookSystem, always: bool = False) -> str:
    """Grant what the project has now; returns the list of it."""
    review = system.trust.review()
    return f"{hooks_text.review_text(review, system)}\n{hooks_text.grant(system, review, always=always)}"


async def list_hooks(session: "Session", frontend: Frontend, text: str) -> None:
    session.hooks.catalog.reload()
    frontend.say(hooks_text.listing(session.hooks.catalog, how_to_review="/hooks-trust"))


async def _add(session: "Session", frontend: Frontend, text: str) -> None:
    frontend.say(hooks_text.add_path(session.hooks, text))


async def _remove(session: "Session", frontend: Frontend, text: str) -> None:
    frontend.say(hooks_text.remove_path(session.hooks, text))


async def _trust(session: "Session", frontend: Frontend, text: str) -> None:
    if text not in ("", "--always"):
        raise UsageError(
            "/hooks-trust takes only --always. It is about the project that Matcha was started in."
        )
    if text or not await frontend.show("trust"):
        frontend.say(trust_everything(session.hooks, always=bool(text)))


async def _untrust(session: "Session", frontend: Frontend, text: str) -> None:
    frontend.say(hooks_text.revoke(session.hooks))


HOOK_COMMANDS = (
    SlashCommand("hooks-list", "List the hooks", list_hooks, hidden=True),
    SlashCommand("hooks-add", "Load hooks from a file, folder or plugin", _add, "PATH", hidden=True),
    SlashCommand("hooks-remove", "Stop loading a path", _remove, "PATH", hidden=True),
    SlashCommand("hooks-trust", "Review and trust this project", _trust, "[--always]", hidden=True),
    SlashCommand("hooks-untrust", "Stop trusting this project", _untrust, hidden=True),
)
