"""Hooks to look at in the extensions modal, and ways to get around it."""

from contextlib import asynccontextmanager

from tests.support.waiting import until
from tests.support.workspace import PROJECT_FILE

WIDE, SMALL = (120, 36), (60, 20)
GUARD = """#!/bin/sh
if grep -q 'rm -rf'; then
  echo 'That would delete too much.' >&2
  exit 2
fi
"""


def add_guard(workspace):
    workspace.write("~/.matcha/hooks/guard.sh", GUARD)
    return workspace.hook("PreToolUse", "./guard.sh", matcher="Bash", statusMessage="Checking the command")


def add_many_sources(workspace):
    add_guard(workspace)
    workspace.hook("Stop", "make test", statusMessage="Run the tests", enabled=False)
    workspace.hook("SessionStart", type="inject_context", message="Use [/bold] tabs.\x1b[31m")
    workspace.hook("PostToolUse", "prettier --check .", matcher="Edit", file="~/.claude/settings.json")
    workspace.hook("PreToolUse", type="ask", reason="Pushing?", matcher="Bash", file=PROJECT_FILE)
    workspace.write("~/.matcha/hooks/broken.json", '{"hooks": ')


@asynccontextmanager
async def hooks_tab(app):
    async with app as ui:
        await ui.press("f2")
        await ui.sees("[Installed]")
        yield ui


async def review_listens(ui):
    await until(lambda: getattr(ui.app.screen, "listening", False))


async def answer_review(ui, key):
    await review_listens(ui)
    await ui.press(key)


async def go_to(ui, label):
    """Move down the form to a field."""
    for _ in range(30):
        if getattr(ui.app.focused.parent, "label", None) == label:
            return
        ui.app.simulate_key("down")
        await ui.settle()
    raise AssertionError(f"no field {label}:\n{ui.text}")


async def fill(ui, label, text):
    await go_to(ui, label)
    await ui.press("ctrl+u")
    await ui.type(text)


def states(ui):
    return {hook.label: hook.state for hook in ui.session.hooks.catalog.hooks}
