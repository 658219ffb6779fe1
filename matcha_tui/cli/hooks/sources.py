"""Subcommands for where hooks come from: added paths, and trust in the project."""

from dataclasses import asdict
from typing import Annotated

import typer

from hooks_core.domain.questions import Question, Section
from hooks_core.support.errors import HookError
from hooks_core.support.places import refuse_inside_session
from matcha_tui.cli.hooks.common import AsJson, Yes, open_system
from matcha_tui.cli.hooks.console import confirm, print_json, say
from matcha_tui.commands import hooks_text

TypedPath = Annotated[
    str, typer.Argument(metavar="PATH", help="A file, a folder of them, or a plugin folder.")
]


def add(path: TypedPath) -> None:
    """Load the hooks at a path from now on, in every project."""
    say(hooks_text.add_path(open_system(), path))


def remove(path: TypedPath) -> None:
    """Stop loading a path. Nothing is deleted."""
    say(hooks_text.remove_path(open_system(), path))


def review(as_json: AsJson = False) -> None:
    """Show what this project asks you to trust."""
    system = open_system()
    found = system.trust.review()
    if found.problem:
        raise HookError(found.problem)
    if as_json:
        items = [
            {"kind": item.kind, "title": item.title, "file": item.file, "status": item.status}
            | {"sections": [asdict(section) for section in item.sections]}
            for item in found.items
        ]
        print_json({"items": items, "removed": found.removed_titles, "always": found.always})
        return
    say(hooks_text.review_text(found, system))
    if system.catalog.awaiting_review:
        say("To trust them: matcha hooks trust")


def trust(
    always: Annotated[bool, typer.Option("--always", help="And all below it, whatever changes.")] = False,
    yes: Yes = False,
) -> None:
    """Review this project's hooks and servers, then trust them."""
    refuse_inside_session()
    system = open_system()
    found = system.trust.review()
    if found.problem:
        raise HookError(found.problem)
    title = f"Trust {system.places.short(found.root)}{' always, whatever changes' if always else ''}?"
    confirm(Question("trust", title, (Section("", hooks_text.review_text(found, system)),)), yes)
    say(hooks_text.grant(system, found, always=always))


def untrust() -> None:
    """Stop trusting this project."""
    say(hooks_text.revoke(open_system()))
