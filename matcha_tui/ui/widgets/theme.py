"""The default look. Widgets use only semantic variables, so Textual's own themes work too."""

import tomllib
from collections.abc import Mapping

from textual.color import Color
from textual.theme import Theme

from hooks_core.support.places import Places

MATCHA_THEME = Theme(
    name="matcha",
    primary="#8DB974",
    secondary="#6FB0A4",
    accent="#C9BC55",
    success="#7FBF7F",
    warning="#DDAE5B",
    error="#E0736B",
    foreground="#DCE3D5",
    background="#131813",
    surface="#1B221B",
    panel="#263026",
    variables={
        "border-blurred": "#3A4838",
        "block-cursor-background": "#34492D",
        "block-cursor-foreground": "#EEF3E8",
        "block-cursor-text-style": "none",
        "input-selection-background": "#8DB974 35%",
        "scrollbar": "#3A4838",
        "scrollbar-background": "#131813",
    },
)

# Each is a percentage of one of a theme's colours.
_TINTS = {
    "added-tint": ("success", 12),
    "removed-tint": ("error", 12),
    "button-tint": ("foreground", 8),
    "field-tint": ("foreground", 4),
    "row-tint": ("primary", 10),
    "after-tint": ("success", 25),
    "before-tint": ("error", 25),
    "chosen-tint": ("primary", 25),
    "chosen-button-tint": ("primary", 30),
    "chosen-field-tint": ("primary", 20),
    "chosen-menu-tint": ("primary", 15),
}


def own_variables(theme: Theme, colours: Mapping[str, str]) -> dict[str, str]:
    """The terminal's own colours cannot be thinned: a tint of one would hide text of the same colour."""
    if theme.ansi:
        return dict.fromkeys(_TINTS, "transparent") | {"muted-style": "dim", "marked-style": "reverse"}
    tints = {
        name: Color.parse(colours[colour]).multiply_alpha(percent / 100).css
        for name, (colour, percent) in _TINTS.items()
    }
    return tints | {"muted-style": colours["foreground-muted"], "marked-style": "not reverse"}


def saved_theme(places: Places) -> str:
    """Read ahead of the session, for the first paint. The session reports whatever is wrong with the file."""
    try:
        return str(tomllib.loads(places.config_file.read_text(encoding="utf-8-sig")).get("theme", ""))
    except (OSError, ValueError, RecursionError):
        return ""
