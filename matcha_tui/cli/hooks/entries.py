"""Subcommands that show and edit hooks."""

import json
from dataclasses import asdict
from typing import Annotated, Any

import typer

from hooks_core.domain.hook import Scope
from hooks_core.support.masking import mask_fields
from hooks_core.support.text import Json, count
from matcha_tui.cli.hooks.common import AsJson, HookName, Yes, apply_confirmed, find_hook, open_system
from matcha_tui.cli.hooks.console import local_time, print_json, print_listing, print_table, say

Fields = Annotated[
    list[str],
    typer.Argument(
        metavar="FIELD=VALUE...",
        help="Such as matcher=Bash timeout=5. Lists, objects and switches are JSON. FIELD= removes one.",
    ),
]


def list_hooks(as_json: AsJson = False) -> None:
    """List every hook here, and the problems in their files."""
    print_listing(as_json)


def show(name: HookName, as_json: AsJson = False) -> None:
    """Show one hook's fields, state and statistics."""
    from hooks_core.workbench.health import advice
    from hooks_core.workbench.proofs.status import KeptProofs

    system = open_system()
    hook = find_hook(system, name)
    fields = mask_fields(system.editor.fields_of(hook))
    stats = system.runs.stats().get(hook.id)
    hints, proof = advice(hook, stats), KeptProofs(system.places).status(hook)
    if as_json:
        history = {"stats": stats and asdict(stats), "advice": hints, "proof": asdict(proof)}
        print_json(hook.to_json() | {"fields": fields} | history)
        return
    rows = [
        ("state", f"{hook.state}: {hook.state_reason}" if hook.state_reason else hook.state),
        ("proof", f"{proof.word}: {proof.summary}"),
        ("file", f"{system.places.short(hook.source)} at {hook.entry.place}"),
        *((key, _as_typed(value)) for key, value in fields.items() if value != ""),
    ]
    if stats:
        totals = (count(stats.runs, "run"), count(stats.blocks, "block"), count(stats.failures, "failure"))
        rows.append(("runs", f"{', '.join(totals)}, median {stats.median_ms:.0f} ms"))
        rows.append(("last run", local_time(stats.last_run)))
    print_table(("id", hook.id), [*rows, *(("advice", hint) for hint in hints)])


def create(
    event: Annotated[str, typer.Argument(metavar="EVENT", help="Such as PreToolUse or Stop.")],
    fields: Fields,
    scope: Annotated[Scope, typer.Option(help="Whose hooks.json gets it.")] = "user",
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Create a hook. Example: create Stop command='make test || exit 2'"""
    system = open_system()
    apply_confirmed(system, system.editor.plan_create(scope, {"event": event} | _parse(fields)), yes, as_json)


def change(name: HookName, fields: Fields, yes: Yes = False, as_json: AsJson = False) -> None:
    """Change some of a hook's fields."""
    system = open_system()
    edit = system.editor.plan_change(find_hook(system, name).id, _parse(fields))
    apply_confirmed(system, edit, yes, as_json)


def delete(name: HookName, yes: Yes = False, as_json: AsJson = False) -> None:
    """Delete a hook from its file."""
    system = open_system()
    apply_confirmed(system, system.editor.plan_delete(find_hook(system, name).id), yes, as_json)


def enable(name: HookName) -> None:
    """Switch a hook on. Its file does not change."""
    _switch(name, on=True)


def disable(name: HookName) -> None:
    """Switch a hook off. Its file does not change."""
    _switch(name, on=False)


def schema() -> None:
    """Print the JSON Schema of Matcha's own hook files."""
    from hooks_core.domain.file_schema import file_schema

    print_json(file_schema())


def _switch(name: str, *, on: bool) -> None:
    system = open_system()
    hook = system.set_enabled(find_hook(system, name).id, on)
    say(f"{hook.label} is {hook.state}. {hook.state_reason}".rstrip())


def _parse(pairs: list[str]) -> Json:
    fields = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not (key and equals):
            raise typer.BadParameter(f"{pair!r} has no field name. Write it like command=./guard.sh.")
        key = key.replace("-", "_")
        fields[key] = _value(key, text) if text else None
    return fields


def _value(key: str, text: str) -> Any:
    from hooks_core.editing.drafts import json_type

    kind = json_type(key)
    if kind is str:
        return text
    if kind is list and not text.lstrip().startswith("["):
        return [text]
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, kind):
        example = {bool: "true or false", list: '["one", "two"]', dict: '{"NAME": "value"}'}[kind]
        raise typer.BadParameter(f"{key} takes JSON, such as {example}.")
    return value


def _as_typed(value: Any) -> str:
    """Quoted only where a table's cell would not show it exactly."""
    is_plain = isinstance(value, str) and value == " ".join(value.split())
    return value if is_plain else json.dumps(value, ensure_ascii=False, default=str)
