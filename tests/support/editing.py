"""Making edits in one line, and reading back what they wrote."""

import json

from hooks_core.system import HookSystem

OWN_FILE = "~/.matcha/hooks/hooks.json"
OWN_PROJECT_FILE = ".matcha/hooks/hooks.json"


class Editing:
    def __init__(self, workspace):
        self.workspace = workspace
        self.system = HookSystem(workspace.places)
        self.editor, self.versions = self.system.editor, self.system.versions
        self.path = workspace.path(OWN_FILE)

    @property
    def hooks(self):
        self.system.catalog.reload()
        return self.system.catalog.hooks

    @property
    def written(self):
        return json.loads(self.path.read_text())

    def plan(self, scope="user", **fields):
        return self.editor.plan_create(scope, {"event": "PreToolUse", "command": "true"} | fields)

    def create(self, scope="user", **fields):
        return self.editor.apply(self.plan(scope, **fields)).hook

    def change(self, hook, **fields):
        return self.editor.apply(self.editor.plan_change(hook.id, fields)).hook

    def delete(self, hook):
        return self.editor.apply(self.editor.plan_delete(hook.id))

    def restore(self, version):
        return self.editor.apply(self.editor.plan_restore(version))


def card(edit):
    return {section.label: section.text for section in edit.question().sections}
