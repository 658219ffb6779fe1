"""Making an image fit to send to a model. It blocks, and loads Pillow, so it runs on a thread."""

import base64
import io
import re
from pathlib import Path

from hooks_core.domain.parts import Image
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.lazy_pattern import lazy_pattern
from matcha_tui.agent.tools.base import ToolError

MAX_IMAGE_MB = 20
MAX_IMAGES = 10
"""In one message or result."""
_MAX_PIXELS = 60_000_000
_MAX_EDGE = 2_000
_SENT_BYTES = 1_500_000  # every later request carries it again
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_SIGNATURE = lazy_pattern(rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", re.DOTALL)


@lazy_dataclass(frozen=True)
class FittedImage:
    image: Image
    original: tuple[int, int]
    sent: tuple[int, int]

    @property
    def size(self) -> str:
        return "{}x{}".format(*self.original)

    @property
    def caption(self) -> str:
        scaled = "" if self.sent == self.original else ", scaled to {}x{}".format(*self.sent)
        return f"[Image, {self.size}{scaled}]"


def is_image(path: Path) -> bool:
    """By its first bytes, since a name may lie."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return bool(_SIGNATURE.match(file.read(12)))
    except (OSError, ValueError):
        return False


def fit_encoded(data: str) -> FittedImage:
    try:
        return fit_image(base64.b64decode(data), "The image")
    except ValueError:
        raise ToolError("The image is not valid base64.") from None


def fit_image(data: bytes, name: str) -> FittedImage:
    """A provider would refuse every later request over one bad image, so each is decoded whole first."""
    import warnings

    from PIL import Image as Pillow
    from PIL import ImageOps

    if len(data) > MAX_IMAGE_MB << 20:
        raise ToolError(f"{name} is over the limit of {MAX_IMAGE_MB} MB for an image.")
    warnings.simplefilter("ignore", Pillow.DecompressionBombWarning)  # our own limit is lower
    try:
        with Pillow.open(io.BytesIO(data), formats=_FORMATS) as opened:
            original, kind = opened.size, opened.format or ""
            if original[0] * original[1] > _MAX_PIXELS:
                raise Pillow.DecompressionBombError
            opened.load()
            is_plain = kind in ("PNG", "JPEG") and getattr(opened, "n_frames", 1) == 1
            if is_plain and max(original) <= _MAX_EDGE and len(data) <= _SENT_BYTES:
                return FittedImage(_encoded(kind, data), original, original)
            picture = ImageOps.exif_transpose(opened).convert("RGBA")
    except Pillow.DecompressionBombError:
        raise ToolError(f"{name} is over the limit of {_MAX_PIXELS // 10**6} million pixels.") from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise ToolError(f"{name} is damaged, or is no PNG, JPEG, GIF or WebP image.") from None
    picture.thumbnail((_MAX_EDGE, _MAX_EDGE))
    kind, out = "PNG", io.BytesIO()
    picture.save(out, kind)
    if out.tell() > _SENT_BYTES:
        kind, out = "JPEG", io.BytesIO()
        on_white = Pillow.alpha_composite(Pillow.new("RGBA", picture.size, "white"), picture)
        on_white.convert("RGB").save(out, kind, quality=75)
    return FittedImage(_encoded(kind, out.getvalue()), original, picture.size)


def _encoded(kind: str, data: bytes) -> Image:
    return Image(f"image/{kind.lower()}", base64.b64encode(data).decode())
