import dataclasses
from typing import Generic, TypeVar

import pytest

from hooks_core.support.lazy_dataclass import lazy_dataclass

T = TypeVar("T")


@pytest.fixture
def Tin():
    @lazy_dataclass(frozen=True)
    class Tin(Generic[T]):
        tea: T
        grams: int = 30
        notes: tuple = dataclasses.field(default_factory=tuple, compare=False)

    return Tin


def test_the_first_instance_is_like_any_dataclass(Tin):
    tin = Tin("sencha", notes=("new",))
    assert dataclasses.asdict(tin) == {"tea": "sencha", "grams": 30, "notes": ("new",)}
    assert {tin, Tin("sencha"), dataclasses.replace(tin, grams=40)} == {Tin("sencha", 30), Tin("sencha", 40)}
    assert repr(tin).endswith("Tin(tea='sencha', grams=30, notes=('new',))")
    assert Tin.__match_args__ == ("tea", "grams", "notes")


def test_the_fields_are_known_before_any_instance(Tin):
    assert [field.name for field in dataclasses.fields(Tin)] == ["tea", "grams", "notes"]


@pytest.mark.parametrize("decorator", [lazy_dataclass, dataclasses.dataclass])
def test_a_subclass_of_an_unused_class_inherits_its_fields(Tin, decorator):
    @decorator(kw_only=True)
    class Gift(Tin):
        to: str

    assert dataclasses.astuple(Gift("matcha", to="a friend")) == ("matcha", 30, (), "a friend")


def test_one_that_can_change_is_compared_but_not_hashed():
    @lazy_dataclass()
    class Pot:
        cups: int

    with pytest.raises(TypeError, match="unhashable"):
        hash(Pot(1))
    assert (Pot(1) == Pot(1), Pot(1) != Pot(2)) == (True, True)


def test_one_that_extends_a_plain_frozen_dataclass_is_frozen_like_it():
    @dataclasses.dataclass(frozen=True)
    class Ware:
        name: str

    @lazy_dataclass(frozen=True)
    class Bowl(Ware):
        width: int

    assert len({Bowl("raku", 12), Bowl("raku", 12), Bowl("raku", 13)}) == 2
    with pytest.raises(dataclasses.FrozenInstanceError):
        Bowl("raku", 12).width = 1
