"""Dataclasses that cost nothing until they are used.

`dataclass` compiles up to six methods for each class, about a millisecond's work. Matcha has some two
hundred classes. It needs few of them before its first request, and compares or prints fewer still.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, dataclass_transform

_T = TypeVar("_T")
# Making an instance, listing the fields and subclassing each start at one of these.
_FOR_MAKING = ("__dataclass_params__", "__dataclass_fields__", "__init__")
_FOR_COMPARING = ("__eq__", "__hash__", "__repr__")
_OF_THE_CLASS_ITSELF = ("__dict__", "__weakref__", "__doc__")


@dataclass_transform(field_specifiers=(field,))
def lazy_dataclass(**options: bool) -> Callable[[type[_T]], type[_T]]:
    """`dataclass` with these options, except `slots`, applied at the class's first use.

    `frozen` makes it hashable, and mypy holds it to that. A check at run time would double its cost.
    """

    def defer(cls: type[_T]) -> type[_T]:
        written = {name: value for name, value in vars(cls).items() if name not in _OF_THE_CLASS_ITSELF}
        can_wait = not (options.keys() & {"eq", "order"} or written.keys() & set(_FOR_COMPARING))
        first = options | {"eq": False, "repr": False} if can_wait else options
        for name in _FOR_MAKING:
            setattr(cls, name, _Entrance(name, lambda: _complete(cls, written, first)))
        for name in _FOR_COMPARING if can_wait else ():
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
    inherited = getattr(super(cls, cls), "__dataclass_params__", None)
    if options.get("frozen") and not (inherited and inherited.frozen):
        is_hashed = options.get("eq", True) and "__hash__" not in written
        options = options | {"frozen": False, "unsafe_hash": is_hashed}
    # With no docstring, `dataclass` would spend as long again on writing one.
    own = {"__qualname__": cls.__qualname__, "__annotations__": cls.__annotations__, "__doc__": "-"}
    made = vars(dataclass(**options)(type(cls)(cls.__name__, cls.__bases__, written | own)))
    for name in (*(made.keys() - {*_FOR_MAKING, *_OF_THE_CLASS_ITSELF}), *_FOR_MAKING):
        setattr(cls, name, made[name])
    return cls
