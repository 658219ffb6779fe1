"""How a session is to start."""

from collections.abc import Sequence

from hooks_core.domain.events import PermissionMode
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places
from matcha_tui.agent.model.interface import Model


@lazy_dataclass(kw_only=True)
class Options:
    places: Places
    model: str | Model | None = None
    """None: the agent's, else MATCHA_MODEL, else config.toml's."""
    effort: str | None = None
    """None: config.toml's."""
    mode: PermissionMode | None = None
    allow: Sequence[str] = ()
    """Allow rules for this run."""
    resume: str | None = None
    """A chat's id, or the start of one."""
    continue_last: bool = False
    pick_chat: bool = False
    """Open the list of chats at the start."""
    agent: str | None = None
    """The named agent that the chat itself runs as."""
    setup: str = ""
    """`init` or `maintenance`: the Setup event fires before the first SessionStart."""
    setup_only: bool = False
    """Run the Setup and SessionStart hooks, and send nothing."""
    interactive: bool = False
    """A person is at the prompt, so it can be idle and an async hook can wake it."""
    is_demo: bool = False
    unattended: bool = False
    """Nobody can answer a card."""
    first_prompt: str = ""
    appended_prompt: str = ""
    """The end of the system prompt."""
    max_turns: int | None = None
    """The most requests that the chat itself may make of the model in this run."""
    max_cost: float | None = None
    """US dollars for this run, sub-agents and summaries included."""
    welcome: str = ""
    """Text to show at the start."""
