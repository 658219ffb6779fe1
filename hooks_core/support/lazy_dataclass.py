"""Dataclasses that cost nothing until they are used.

`dataclass` compiles up to six methods for each class, about a millisecond's work. Matcha has some two
hundred classes, and needs few of them before its first request.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, dataclass_transform

_T = TypeVar("_T")
# Making an instance, listing the fields and subclassing each start at one of these.
_ENTRANCES = ("__dataclass_params__", "__dataclass_fields__", "__init__")
_OF_THE_CLASS_ITSELF = ("__dict__", "__weakref__", "__doc__")


@dataclass_transform(field_specifiers=(field,))
def lazy_dataclass(**options: bool) -> Callable[[type[_T]], type[_T]]:
    """`dataclass` with these options, except `slots`, applied at the class's first use."""

    def defer(cls: type[_T]) -> type[_T]:
        written = {name: value for name, value in vars(cls).items() if name not in _OF_THE_CLASS_ITSELF}
        for name in _ENTRANCES:
            setattr(cls, name, _Entrance(name, lambda: _complete(cls, written, options)))
        return cls

    return defer


class _Entrance:
    def __init__(self, name: str, complete: Callable[[], type]) -> None:
        self._name, self._complete = name, complete

    def __get__(self, instance: object, owner: type) -> Any:
        made = vars(self._complete())[self._name]
        return made.__get__(instance, owner) if callable(made) else made


def _complete(cls: type, written: dict[str, Any], options: dict[str, bool]) -> type:
    """The methods are made on a twin and copied over, so that no thread meets the class half done."""
    # With no docstring, `dataclass` would spend as long again on writing one.
    body = written | {
        "__qualname__": cls.__qualname__,
        "__annotations__": cls.__annotations__,
        "__doc__": "-",
    }
    made = vars(dataclass(**options)(type(cls)(cls.__name__, cls.__bases__, body)))
    for name in (*(made.keys() - {*_ENTRANCES, *_OF_THE_CLASS_ITSELF}), *_ENTRANCES):
        setattr(cls, name, made[name])
    return cls
