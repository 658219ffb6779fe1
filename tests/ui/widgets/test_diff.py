"""Colours in diffs."""

from matcha_tui.ui.widgets.diff import diff_content

DIFF = "@@ -1,2 +1,2 @@\n def f():\n-\treturn 1\n+\treturn 'a rather long string'"


def coloured(content, style):
    return [content.plain[span.start : span.end] for span in content.spans if span.style == style]


def test_code_keeps_its_colours_through_tabs_and_folds():
    content = diff_content(DIFF, 24, "cart.py")
    assert coloured(content, "$text-accent") == ["def", "return", "return"]
    assert "".join(coloured(content, "$text-secondary")) == "'a rather long string'"
    assert content.plain == diff_content(DIFF, 24).plain


def test_text_of_no_known_language_is_red_and_green():
    assert coloured(diff_content(DIFF, 80, "notes.unheard"), "$text-error") == ["-     return 1"]
