import importlib
import re
from pathlib import Path

import pytest

import hooks_core
from hooks_core.support.lazy_pattern import lazy_pattern

ROOT = Path(hooks_core.__file__).parents[1]


def test_it_matches_like_the_compiled_pattern():
    tea = lazy_pattern(r"(?P<kind>\w+)CHA", re.IGNORECASE)
    assert (tea.search("some sencha")["kind"], tea.sub("tea", "a matcha")) == ("sen", "a tea")
    assert lazy_pattern(rb"\d").findall(b"1 or 2") == [b"1", b"2"]


def test_it_is_compiled_only_when_used():
    broken = lazy_pattern("(")
    with pytest.raises(re.error):
        broken.match("")


def test_every_one_in_the_source_compiles():
    files = [file for package in ("hooks_core", "matcha_tui") for file in (ROOT / package).rglob("*.py")]
    users = [file.relative_to(ROOT) for file in files if "= lazy_pattern(" in file.read_text()]
    assert users
    for file in users:
        values = vars(importlib.import_module(".".join(file.with_suffix("").parts))).values()
        patterns = [value for value in values if isinstance(value, type(lazy_pattern("")))]
        assert {pattern.groups >= 0 for pattern in patterns} == {True}, file
