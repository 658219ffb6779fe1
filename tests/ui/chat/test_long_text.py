"""Very long text is all in reach, and only what is in sight is drawn."""

import random

import pytest
from textual.content import Content, Span

from matcha_tui.ui.widgets.diff import diff_content
from matcha_tui.ui.widgets.lines import Lines
from matcha_tui.ui.widgets.typeset import Typeset, folded
from tests.support.scripted import call, say


def styles_by_character(line):
    return [
        (letter, [span.style for span in line.spans if span.start <= x < span.end])
        for x, letter in enumerate(line.plain)
    ]


@pytest.mark.parametrize("seed", range(10))
def test_lines_keep_their_styles_when_split_or_indented(seed):
    chance = random.Random(seed)
    text = "".join(chance.choices("ab茶\n", k=40))
    whole = Content(text, [Span(*sorted(chance.sample(range(41), 2)), style) for style in ("red", "bold")])
    expected = [styles_by_character(line) for line in whole.split(allow_blank=True)]
    assert [styles_by_character(line) for line in Lines(whole)] == expected
    assert [styles_by_character(line)[2:] for line in Lines(Lines(whole).indented(2))] == expected


def test_a_folded_diff_line_loses_no_character():
    added = "茶 a" * 40
    lines = list(Lines(diff_content(f"@@ -0,0 +1 @@\n+{added}", 30)))
    assert max(line.cell_length for line in lines) <= 30
    assert "".join(line.plain[4:] for line in lines) == added


def test_a_line_is_folded_between_words_unless_one_is_long():
    assert folded("git push origin main --force", 18) == ["git push origin ", "main --force"]
    assert folded("cat /a/very/long/path/to/a/file", 18) == ["cat /a/very/long/p", "ath/to/a/file"]
    assert "".join(folded(accented := "\u0301" * 200 + "a" * 100, 80)) == accented


async def test_a_huge_diff_is_on_its_card_to_the_last_line(matcha, monkeypatch):
    drawn, draw = [], Typeset.render_line
    monkeypatch.setattr(Typeset, "render_line", lambda self, y: drawn.append(y) or draw(self, y))
    content = "".join(f"line {number}.\n" for number in range(10_000))
    async with matcha([call("write_file", file_path="big.txt", content=content)]) as ui:
        await ui.send("go")
        await ui.card()
        await ui.sees("line 0.", "scroll for more")
        await ui.press("end")
        await ui.sees("line 9999.", "y Allow")
        assert 5_000 not in drawn
        await ui.press("home")
        await ui.sees("line 0.")


async def test_a_long_reply_is_laid_out_again_after_a_resize(matcha):
    async with matcha([say("```python\n" + "total = 1\n" * 600 + "```\n\n**The end**")]) as ui:
        await ui.send("go")
        await ui.idle()
        await ui.pilot.resize_terminal(60, 20)
        await ui.sees("   The end")
        assert "```" not in ui.text


async def test_a_click_on_a_footer_key_presses_it(matcha):
    async with matcha() as ui:
        await ui.pilot.click("KeyLine", (ui.text.splitlines()[-1].index("f2"), 0))
        await ui.sees("[Installed]")


async def test_a_long_matcher_is_shown_whole_while_there_is_room(matcha, workspace):
    workspace.hook("PreToolUse", "true", matcher="Bash|Edit|Write|MultiEdit", statusMessage="First")
    async with matcha(size=(120, 36)) as ui:
        await ui.press("f2")
        await ui.sees("PreToolUse Bash|Edit|Write|MultiEdit First")


@pytest.mark.parametrize("size", [(60, 20), (80, 24), (120, 40)])
async def test_a_longer_matcher_leaves_the_label_and_the_state_in_sight(matcha, workspace, size):
    matcher = "Write|Edit|MultiEdit|NotebookEdit|mcp__github__.*|mcp__notes__.*"
    workspace.hook("PreToolUse", "true", file=".claude/settings.json", matcher=matcher, statusMessage="Lint")
    async with matcha(size=size) as ui:
        await ui.press("f2")
        await ui.sees("! PreToolUse Write|Edit|", "… Lint (untrusted)")


async def test_a_failed_command_with_long_output_still_shows_its_exit_code(matcha):
    async with matcha() as ui:
        await ui.send("!seq 40; exit 3")
        await ui.idle()
        await ui.press("pageup")
        await ui.sees("Exit code 3", "… 10 earlier lines")
