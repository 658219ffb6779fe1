"""Plugins on disk, as their tools leave them."""

import json

GUARD = "echo refused >&2; exit 2"
USER_SETTINGS, PROJECT_SETTINGS = "~/.claude/settings.json", ".claude/settings.json"


def hooks_of(command=GUARD, event="PreToolUse", **fields):
    return {event: [{"hooks": [{"type": "command", "command": command, **fields}]}]}


def merge(workspace, file, key, entries):
    path = workspace.path(file)
    document = json.loads(path.read_text()) if path.exists() else {}
    workspace.write(file, document | {key: document.get(key, {}) | entries})


def switch(workspace, on, name="kit", file=USER_SETTINGS):
    merge(workspace, file, "enabledPlugins", {f"{name}@shop": on})


def install(workspace, name="kit", *, command=GUARD, on=True, **manifest):
    """What `claude plugin install` leaves for a marketplace from git. Returns the plugin's folder."""
    root = f"~/.claude/plugins/cache/shop/{name}/1.0.0"
    workspace.write(f"{root}/.claude-plugin/plugin.json", {"name": name, "version": "1.0.0"} | manifest)
    if command:
        workspace.write(f"{root}/hooks/hooks.json", {"hooks": hooks_of(command)})
    record = {"scope": "user", "installPath": str(workspace.path(root))}
    merge(workspace, "~/.claude/plugins/installed_plugins.json", "plugins", {f"{name}@shop": [record]})
    if on is not None:
        switch(workspace, on, name)
    return root


def local_marketplace(workspace, folder, file=USER_SETTINGS, **entry):
    """A directory marketplace that holds the plugin `kit`."""
    listed = [{"name": "kit", "source": "./kit"} | entry]
    workspace.write(f"{folder}/.claude-plugin/marketplace.json", {"name": "shop", "plugins": listed})
    workspace.path(f"{folder}/kit").mkdir(exist_ok=True)
    source = {"source": "directory", "path": str(workspace.path(folder))}
    merge(workspace, file, "extraKnownMarketplaces", {"shop": {"source": source}})
    return f"{folder}/kit"
