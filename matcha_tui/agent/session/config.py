"""The keys of the user's config.toml that are not about hooks. A project's file sets none of them."""

import re

from hooks_core.domain.definition import EFFORTS
from hooks_core.domain.events import PermissionMode
from hooks_core.sources.settings import read_user_config
from hooks_core.support.atomic import locked
from hooks_core.support.errors import MatchaError, UnreadableFileError
from hooks_core.support.places import Places
from hooks_core.support.stored import editing_toml
from hooks_core.support.text import Json
from matcha_tui.agent.sandbox.settings import sandbox_settings

_KEYS = ("model", "effort", "permission_mode", "theme", "checkpoints")
_TABLES = ("hooks", "permissions", "mcp_servers", "lsp_servers", "agents", "sandbox")
EFFORT_NAMES = ("default", *EFFORTS)
MODE_NAMES = tuple(mode.value for mode in PermissionMode)


class Config:
    def __init__(self, places: Places) -> None:
        self._places = places
        self.problems: list[str] = []
        """Wrong keys and values. The hook catalog reports a file that does not parse."""
        document, _ = read_user_config(places)
        self.model = self._text(document, "model")
        self.effort = self._text(document, "effort")
        if self.effort and self.effort not in EFFORT_NAMES:
            self._note("effort", f"must be one of {', '.join(EFFORT_NAMES)}. It is ignored")
            self.effort = None
        self.theme = self._text(document, "theme")
        mode = self._text(document, "permission_mode")
        if mode and mode not in MODE_NAMES:
            self._note("permission_mode", f"must be one of {', '.join(MODE_NAMES)}. Matcha uses ask")
        self.mode = PermissionMode(mode if mode in MODE_NAMES else PermissionMode.ASK)
        self.checkpoints = document.get("checkpoints") is not False
        if not isinstance(document.get("checkpoints", True), bool):
            self._note("checkpoints", "must be true or false. They stay on")
        self.sandbox = sandbox_settings(document)
        for key, fault in self.sandbox.problems:
            self._note(key, fault)
        for key in document:
            if key not in _KEYS + _TABLES:
                from difflib import get_close_matches

                close = get_close_matches(key, _KEYS + _TABLES, n=1)
                self._note(key, "is not a setting" + (f"; the nearest is {close[0]}" if close else ""))

    def save(self, key: str, value: str) -> None:
        """Set one key for next time, keeping the file's comments. Raises MatchaError."""
        path = self._places.config_file
        try:
            with locked(path, self._places), editing_toml(path) as document:
                document[key] = value
        except UnreadableFileError as error:
            raise MatchaError(
                f"The {key} is not saved for next time, since {self._places.short(path)} "
                f"cannot be read: {error}"
            ) from error

    def _text(self, document: Json, key: str) -> str | None:
        value = document.get(key)
        if value is None or isinstance(value, str):
            return (value or "").strip() or None
        self._note(key, "must be text in quotes. It is ignored")
        return None

    def _note(self, key: str, fault: str) -> None:
        path = self._places.config_file
        lines = path.read_text("utf-8-sig", errors="replace").split("\n")
        opening = re.compile(rf"\s*\[*\s*[\"']?{re.escape(key)}[\"']?\s*[=.\]]")
        line = next((f", line {n}" for n, text in enumerate(lines, 1) if opening.match(text)), "")
        self.problems.append(f"{self._places.short(path)}{line}: {key} {fault}.")
