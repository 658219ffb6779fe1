"""The user's own commands and skills as slash commands, and /skills, which shows them."""

from collections.abc import Collection
from functools import partial

from hooks_core.domain.definition import Definition
from hooks_core.support.text import one_line, visible
from matcha_tui.agent.facts import Ending
from matcha_tui.agent.session.session import Session
from matcha_tui.commands.base import Frontend, SlashCommand
from matcha_tui.commands.columns import columns

PREFIX = "skill:"
"""Reaches a skill whose name one of Matcha's own commands has."""


def find_skill(session: Session, name: str) -> Definition | None:
    session.hooks.reload_if_stale()
    definitions = session.hooks.catalog.definitions
    return definitions.find(name) or definitions.find(name.removeprefix(PREFIX))


def why_unusable(session: Session, name: str) -> str:
    """Empty if no file has that name."""
    for each in session.hooks.catalog.definitions.all:
        if each.kind != "agent" and name in (each.name, each.alias) and name:
            why = each.state_reason or "It is only for the model to load."
            return f"/{name} in {session.places.short(each.path)} cannot be used. {why}"
    return ""


def skill_commands(session: Session, taken: Collection[str]) -> list[SlashCommand]:
    skills = session.hooks.catalog.definitions.skills
    return [
        SlashCommand(
            f"{PREFIX}{skill.name}" if skill.name.lower() in taken else skill.name,
            one_line(visible(skill.description), 200),
            partial(_use, skill),
            one_line(visible(skill.argument_hint), 40),
        )
        for skill in sorted(skills, key=lambda skill: (bool(skill.plugin), skill.name))
        if skill.for_user
    ]


async def _use(skill: Definition, session: Session, frontend: Frontend, text: str) -> Ending:
    return await session.use_skill(skill.name, f"/{skill.name} {text}".strip())


async def skills(session: Session, frontend: Frontend, text: str) -> None:
    from matcha_tui.agent.extensions.overview import KIND_HEADINGS

    if await frontend.show("skills"):
        return
    found, parts = session.extensions(), []
    for kind, (title, _) in KIND_HEADINGS.items():
        rows = [
            (
                f"  {each.name}",
                each.state,
                " ".join((each.reason or _about(each.definition), *each.faults)),
            )
            for each in found
            if each.kind == kind
        ]
        parts += [f"{title}\n{columns(rows)}"] if rows else []
    frontend.say("\n".join(parts) or "There are no skills, commands, agent files or instruction files here.")


def _about(definition: Definition | None) -> str:
    return one_line(definition.description) if definition else ""
