"""What a message or a tool's result is made of."""

from collections.abc import Iterable

from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import Json


@lazy_dataclass(frozen=True)
class Text:
    text: str


@lazy_dataclass(frozen=True)
class Image:
    media_type: str
    data: str
    """Base64."""


@lazy_dataclass(frozen=True)
class UnknownPart:
    """Kept as it came, so that whoever cannot use it can say so."""

    block: Json


Part = Text | Image | UnknownPart


def parts_of(text: str, images: Iterable[Image] = ()) -> tuple[Part, ...]:
    return Text(text), *images


def images_of(parts: Iterable[Part]) -> tuple[Image, ...]:
    return tuple(part for part in parts if isinstance(part, Image))


def text_of(parts: Iterable[Part], between: str = "\n") -> str:
    return between.join([part.text for part in parts if isinstance(part, Text)])
