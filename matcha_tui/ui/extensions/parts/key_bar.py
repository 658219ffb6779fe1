"""The footer of a dialog."""

from textual.binding import ActiveBinding
from textual.content import Content

from matcha_tui.ui.widgets.typeset import Typeset, flowed, key_hint


class KeyBar(Typeset):
    """The keys that work now. Unlike Textual's footer it wraps, so a narrow terminal hides none."""

    ALLOW_SELECT = False

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.redraw())

    def typeset(self, width: int) -> Content:
        shown = [active for active in self.screen.active_bindings.values() if active.binding.show]
        shown.sort(key=lambda active: active.binding.key == "escape")
        return flowed(map(_hint, shown), "  ", width)


def _hint(active: ActiveBinding) -> Content:
    binding = active.binding
    return key_hint(
        binding.key_display or binding.key, binding.description, binding.key, enabled=active.enabled
    )
