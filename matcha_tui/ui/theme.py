"""The default look. Widgets use only semantic variables, so Textual's own themes work too."""

import tomllib

from textual.theme import Theme

from hooks_core.places import Places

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
        "footer-background": "#131813",
        "footer-key-foreground": "#A9CB95",
        "input-selection-background": "#8DB974 35%",
        "scrollbar": "#3A4838",
        "scrollbar-background": "#131813",
    },
)


def saved_theme(places: Places) -> str:
    """Read ahead of the session, for the first paint. The session reports whatever is wrong with the file."""
    try:
        return str(tomllib.loads(places.config_file.read_text(encoding="utf-8-sig")).get("theme", ""))
    except (OSError, ValueError, RecursionError):
        return ""
