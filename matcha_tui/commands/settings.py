"""Commands that change the model, its effort and key, the permission mode and the theme."""

from hooks_core.domain.events import PermissionMode
from matcha_tui.agent.model.connect import suggested_models
from matcha_tui.agent.model.providers import provider_of
from matcha_tui.agent.session.config import EFFORT_NAMES, MODE_NAMES
from matcha_tui.agent.session.modes import MODE_MEANINGS
from matcha_tui.agent.session.session import Session
from matcha_tui.commands.base import Frontend, UsageError
from matcha_tui.commands.columns import columns


async def switch_model(session: Session, name: str) -> str:
    """Returns what to tell the user."""
    await session.models.switch(name)
    return f"The model is now {name}, and is saved for next time."


async def model(session: Session, frontend: Frontend, text: str) -> None:
    if text:
        if provider_of(text).lacks_key and text.partition(":")[2]:
            await frontend.show("key", text)
        frontend.say(await switch_model(session, text))
    elif not await frontend.show("models"):
        choices = columns([(suggestion.name, suggestion.note) for suggestion in suggested_models()])
        frontend.say(f"Model: {session.model_name or 'none'}. Set one with /model NAME:\n{choices}")


async def effort(session: Session, frontend: Frontend, text: str) -> None:
    levels = ", ".join(EFFORT_NAMES)
    if not (level := text.lower()):
        frontend.say(f"Effort: {session.models.effort}. Set one with /effort LEVEL: {levels}.")
    elif level not in EFFORT_NAMES:
        raise UsageError(f'There is no effort "{text}". Use {levels}.')
    else:
        session.models.set_effort(level)
        frontend.say(f"The effort is now {level}, and is saved for next time.")


async def key(session: Session, frontend: Frontend, text: str) -> None:
    name = session.model_name
    if name and not provider_of(name).key_variables:
        frontend.say(f"Matcha cannot keep a key for {name}. Set its provider's variable instead.")
    elif not await (frontend.show("key", name) if name else frontend.show("models")):
        frontend.say("A key is entered in Matcha's terminal app. Run `matcha`, then /key.")


async def mode(session: Session, frontend: Frontend, text: str) -> None:
    name = "-".join(text.lower().replace("_", " ").split())
    if not name:
        rows = [("●" if mode is session.mode else " ", mode, text) for mode, text in MODE_MEANINGS.items()]
        frontend.say(f"Mode: {session.mode.label}. Set one with /mode MODE:\n{columns(rows)}")
    elif name not in MODE_NAMES:
        raise UsageError(f'There is no mode "{text}". Use {", ".join(MODE_NAMES)}.')
    elif await session.set_mode(PermissionMode(name)):
        frontend.say(f"Mode: {session.mode.label}. {MODE_MEANINGS[session.mode]}")
    else:
        frontend.say(f"The mode is still {session.mode.label}.")


async def theme(session: Session, frontend: Frontend, text: str) -> None:
    if not await frontend.show("theme"):
        frontend.say("Themes colour Matcha's terminal app. Pick one there, or set theme in config.toml.")
