"""A list whose cursor also shows in the terminal's own colours."""

from dataclasses import replace

from textual.style import Style
from textual.widgets import OptionList


class MarkedList(OptionList):
    def get_visual_style(self, *component_classes: str, partial: bool = False) -> Style:
        """Textual leaves `reverse` out of a component's style."""
        style = super().get_visual_style(*component_classes, partial=partial)
        if any(self.get_component_styles(name).text_style.reverse for name in component_classes):
            return replace(style, reverse=True)
        return style
