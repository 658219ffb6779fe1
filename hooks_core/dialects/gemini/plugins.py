"""Gemini CLI's extensions, which load from an added folder."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from hooks_core.dialects.common.plugins import Install, Option, PluginFormat, option_text
from hooks_core.support.documents import object_at
from hooks_core.support.places import Places
from hooks_core.support.text import Json


class GeminiPlugins(PluginFormat):
    manifests = ("gemini-extension.json",)
    usual: ClassVar[dict[str, tuple[str, ...]]] = {
        "commands": ("commands",),
        "skills": ("skills",),
        "agents": ("agents",),
        "contextFileName": ("GEMINI.md",),
        "hooks": ("hooks/hooks.json",),
    }
    additive = frozenset({"hooks"})
    instructions_key = "contextFileName"
    left_out: ClassVar[dict[str, tuple[str, str]]] = {
        "excludeTools": ("", "Matcha does not apply its excludeTools. Write a block hook for each."),
        "policies": ("policies", "Matcha does not apply Gemini CLI's policies. Write a block hook for each."),
        "themes": ("", "Matcha does not use Gemini CLI's themes."),
    }

    def variables(self, root: Path, data: Path, places: Places) -> dict[str, str]:
        return {"extensionPath": str(root), "workspacePath": str(places.root), "pathSeparator": "/"}

    def options(self, manifest: Json, install: Install) -> Iterator[Option]:
        settings = manifest.get("settings")
        if not (isinstance(settings, list) and settings):
            return
        from dotenv import dotenv_values

        try:
            saved = dotenv_values(install.root / ".env", encoding="utf-8-sig", interpolate=False)
        except (OSError, ValueError):
            saved = {}  # each setting is then named as one without a value
        for setting in map(object_at, settings):
            if isinstance(variable := setting.get("envVar"), str) and variable.isidentifier():
                value = option_text(os.environ.get(variable, saved.get(variable)))
                yield Option(variable, variable, value, setting.get("sensitive") is True, is_required=True)


PLUGINS = GeminiPlugins()
