"""What a message or a tool's result is made of."""

from collections.abc import Iterable
from dataclasses import dataclass

from hooks_core.support.text import Json


@dataclass(frozen=True, slots=True)
class Text:
    text: str


@dataclass(frozen=True, slots=True)
class Image:
    media_type: str
    data: str
    """Base64."""


@dataclass(frozen=True, slots=True)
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
