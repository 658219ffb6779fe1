import pytest

from matcha_tui.ui.widgets.markdown import rendered


def drawn(text):
    return "\n".join(line.rstrip() for line in rendered(text, 80).plain.split("\n"))


@pytest.mark.parametrize(
    "text",
    [
        "See __init__.py and __name__.",
        "It is 2*3*4, or a*b + c*d, or 2**3**4.",
        "Both src/*.py and tests/*.py match.",
        "So do src/**/*.py and lib/**/*.js here.",
        "Either **/*.py or **/*.js will do.",
        "Use *.py or *.js, and f(*args, **kwargs).",
        "Before: 3\nAfter: 4",
    ],
)
def test_code_keeps_its_marks(text):
    assert drawn(text) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("A **bold**, *slanted*, _slanted_ and ***both***.", "A bold, slanted, slanted and both."),
        ("**/etc/hosts** and **.env** and (*this*)", "/etc/hosts and .env and (this)"),
        ("これは**大事**です", "これは大事です"),
        ("**Change __init__.py**", "Change __init__.py"),
        ("**read**/**write**", "read/write"),
    ],
)
def test_emphasis_loses_its_marks(text, shown):
    assert drawn(text) == shown


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<http://shop/%1b[2J>", "http://shop/\\x1b[2J"),
        ("a&#x202e;b", "a\\u202eb"),
        ("[red]a[/b]", "[red]a[/b]"),
    ],
)
def test_parsing_makes_no_control_characters_or_markup(text, shown):
    assert drawn(text).startswith(shown)
