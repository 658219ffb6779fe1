"""The shell's editing keys that Textual's text boxes lack."""

from textual.binding import Binding

LINE_KEYS = (
    Binding("ctrl+b", "cursor_left", show=False),
    Binding("ctrl+f", "cursor_right", show=False),
    # Without priority the box would type its letter.
    Binding("alt+d", "delete_word_right", show=False, priority=True),
)
