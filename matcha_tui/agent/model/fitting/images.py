"""Keeping images from a model that takes none, or that refused them, and saying so."""

from collections.abc import Sequence
from dataclasses import replace

from hooks_core.domain.parts import Image
from matcha_tui.agent.model.interface import Message, Progress, Reply
from matcha_tui.agent.model.wire.exchange import OnProgress, ProviderError

LEFT_OUT = "[An image was left out here, since this model or its server does not take it.]"
_REFUSED = r"image|multi.?modal|\bvision|mmproj|content.{0,30}must be a string(?! or)"


class ImageFilter:
    def __init__(self, model: str, *, takes_images: bool) -> None:
        self._model, self._takes_images = model, takes_images
        self._withheld: frozenset[Image] = frozenset()

    def fit(self, history: Sequence[Message], on_progress: OnProgress) -> Sequence[Message]:
        if not self._takes_images:
            self._withhold(history, "takes no images", on_progress)
        return [self._without(message) for message in history] if self._withheld else history

    def adapt(self, error: ProviderError, sent: Sequence[Message], on_progress: OnProgress) -> bool:
        """Later images are tried anew, since the fault may lie in just one of these."""
        return error.says(_REFUSED) and self._withhold(sent, "refused an image", on_progress)

    def _withhold(self, history: Sequence[Message], why: str, on_progress: OnProgress) -> bool:
        images = {image for message in history if not isinstance(message, Reply) for image in message.images}
        if new := images - self._withheld:
            self._withheld |= new
            what = "The image is" if len(new) == 1 else f"{len(new)} images are"
            advice = "If it should see images, pick another model with /model."
            on_progress(Progress("notice", f"{self._model} {why}. {what} left out of its requests. {advice}"))
        return bool(new)

    def _without(self, message: Message) -> Message:
        if isinstance(message, Reply) or self._withheld.isdisjoint(message.images):
            return message
        kept = tuple(image for image in message.images if image not in self._withheld)
        return replace(message, text=f"{message.text}\n{LEFT_OUT}".lstrip(), images=kept)
