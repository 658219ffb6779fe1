"""Ready-made hooks. A recipe's script is copied beside the hook file, to be edited there."""

from pathlib import Path
from typing import TYPE_CHECKING

from hooks_core.domain.hook import Scope
from hooks_core.support.errors import HookError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import Json, one_line

if TYPE_CHECKING:
    from hooks_core.editing.editor import Editor
    from hooks_core.editing.plan import Edit

_SCRIPTS = Path(__file__).with_name("recipe_scripts")


@lazy_dataclass(frozen=True)
class Recipe:
    name: str
    title: str
    description: str
    fields: Json
    script: str = ""
    scope: Scope = "user"
    """Where it goes by default. One that runs a project's own tools belongs in that project, behind trust."""


def _example(tool: str, expect: str, **given: str) -> Json:
    return {"tool": tool, "input": given, "expect": expect}


_GUARD: Json = {"event": "PreToolUse", "type": "python", "timeout": 10, "on_failure": "ask"}
RECIPES = (
    Recipe(
        "guard-commands",
        "Guard against destructive commands",
        "Blocks rm -r on the root, home or project folder, forced pushes, hard resets and disk writes.",
        _GUARD
        | {
            "matcher": "Bash",
            "function": "guard_commands.py:check",
            "examples": [
                _example("Bash", "block", command="rm -rf /"),
                _example("Bash", "block", command="git push --force"),
                _example("Bash", "pass", command="rm -rf build"),
                _example("Bash", "pass", command="git push --force-with-lease"),
            ],
        },
        "guard_commands.py",
    ),
    Recipe(
        "guard-secrets",
        "Guard secret files",
        "Keeps the file tools and the shell away from .env files, private keys and credentials.",
        _GUARD
        | {
            "matcher": "Bash|Read|Write|Edit|Grep",
            "function": "guard_secrets.py:check",
            "examples": [
                _example("Read", "block", file_path=".env"),
                _example("Bash", "block", command="cat ~/.ssh/id_ed25519"),
                _example("Read", "pass", file_path=".env.example"),
            ],
        },
        "guard_secrets.py",
    ),
    Recipe(
        "format-changed",
        "Format the changed files",
        "Runs ruff, black, prettier, gofmt, rustfmt or shfmt on what the turn changed, when it ends.",
        {"event": "Stop", "paths": ["**"], "timeout": 120},
        "format_changed.py",
        "project",
    ),
    Recipe(
        "test-gate",
        "Run the tests before stopping",
        "Sends the model back while the tests fail. Skips a turn that changed nothing.",
        {"event": "Stop", "paths": ["**"], "timeout": 600},
        "gate_on_tests.py",
        "project",
    ),
    Recipe(
        "project-context",
        "Give the project's state at the start",
        "Tells the model the branch, the last commits and the uncommitted files.",
        {"event": "SessionStart", "timeout": 10},
        "project_context.py",
    ),
    Recipe(
        "notify-waiting",
        "Notify when waiting",
        "Shows a desktop notification when an approval or an idle prompt waits for you.",
        {"event": "Notification", "type": "notify", "url": "desktop://"},
    ),
)


def plan_recipe(
    editor: "Editor", name: str, scope: Scope | None = None, changes: Json | None = None
) -> "Edit":
    recipes = {recipe.name: recipe for recipe in RECIPES}
    if (recipe := recipes.get(name)) is None:
        raise HookError(f"There is no recipe named {one_line(name)}. The recipes are {', '.join(recipes)}.")
    fields = {"name": recipe.name, "description": recipe.description, "status_message": recipe.title}
    scripts = {}
    if recipe.script:
        fields |= {} if "function" in recipe.fields else {"command": f"./{recipe.script}"}
        scripts[recipe.script] = (_SCRIPTS / recipe.script).read_text(encoding="utf-8")
    fields |= recipe.fields | {
        key: value for key, value in (changes or {}).items() if value not in (None, "")
    }
    return editor.plan_create(scope or recipe.scope, fields, scripts=scripts)
