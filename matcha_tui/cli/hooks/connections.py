"""Subcommands that take Matcha's hooks to other agents."""

from typing import Annotated, Literal

import typer

from hooks_core.support.places import Places, refuse_inside_session
from matcha_tui.cli.hooks.common import AsJson, Yes, open_system
from matcha_tui.cli.hooks.console import confirm, print_json, print_table, say

HostName = Literal["claude", "codex", "gemini", "cursor"]


def connect(
    agent: Annotated[HostName | None, typer.Argument(help="Without it, show which are connected.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Run your hooks in another agent too."""
    if agent:
        _change(agent, yes, as_json, connect=True)
    else:
        _show(as_json)


def disconnect(
    agent: Annotated[HostName, typer.Argument()], yes: Yes = False, as_json: AsJson = False
) -> None:
    """Take Matcha's entries out of another agent's file."""
    _change(agent, yes, as_json, connect=False)


def _change(agent: str, yes: bool, as_json: bool, *, connect: bool) -> None:
    from hooks_core.editing.connections import Connections

    refuse_inside_session()
    system = open_system()
    connections = Connections(system.catalog, system.versions)
    edit = connections.plan(agent, connect=connect)
    if not edit.is_empty:
        confirm(connections.question(edit), yes)
    message = connections.apply(edit)
    if as_json:
        print_json({"message": message, "file": edit.target.path, "limits": edit.limits})
    else:
        say(message)


def _show(as_json: bool) -> None:
    from dataclasses import asdict

    from hooks_core.bridge.status import connection_statuses

    places = Places.find()
    found = list(connection_statuses(places))
    if as_json:
        print_json({"agents": [asdict(status) for status in found]})
        return
    rows = (
        [
            s.host,
            "broken" if s.fault else "connected" if s.is_connected else "-",
            places.short(s.file),
            s.fault,
        ]
        for s in found
    )
    print_table(("AGENT", "STATE", "FILE", ""), rows)
