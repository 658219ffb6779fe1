"""The chat pane holds every entry, and rows for only a few."""

import random
import re
from dataclasses import replace

import pytest

from hooks_core.domain.events import ToolCall
from hooks_core.domain.facts import HookFinished, Notice
from hooks_core.domain.runs import HookRun, Outcome
from matcha_tui.agent import facts
from matcha_tui.ui.chat.log import ChatLog
from matcha_tui.ui.widgets.markdown import Rendering


async def open_long_chat(ui, exchanges):
    past = []
    for number in range(exchanges):
        past += [facts.UserMessage(f"question {number}."), facts.ReplyFinished(f"answer {number}.", "hm")]
    ui.session.bus.publish(facts.ChatOpened("long", tuple(past)))
    await ui.sees(f"answer {exchanges - 1}.")


def answers(ui):
    return [int(number) for number in re.findall(r"answer (\d+)\.", ui.text)]


async def test_a_long_chat_has_few_rows_and_both_ends_are_in_reach(matcha):
    async with matcha() as ui:
        await open_long_chat(ui, 2500)
        assert len(ui.app.chat.pane.children) < 100
        await ui.press("tab", "home")
        await ui.sees("question 0.")
        assert len(ui.app.chat.pane.children) < 100
        await ui.press("end")
        await ui.sees("answer 2499.")


async def test_paging_passes_every_message_in_order(matcha):
    async with matcha(size=(60, 20)) as ui:
        await open_long_chat(ui, 30)
        for key, last in (("pageup", 0), ("pagedown", 29)):
            seen = set(answers(ui))
            while last not in (before := answers(ui)):
                await ui.press(key)
                await ui.app.link.drawn()
                await ui.settle()
                assert abs(answers(ui)[0] - before[0]) <= 4
                seen.update(answers(ui))
            assert seen == set(range(30))


async def test_new_rows_do_not_move_what_is_being_read(matcha):
    async with matcha() as ui:
        await open_long_chat(ui, 50)
        await ui.press("pageup")
        await ui.sees("pgdn later messages")
        before = answers(ui)
        for number in range(200):
            ui.session.bus.publish(Notice(f"notice {number}"))
        await ui.idle()
        assert answers(ui) == before
        await ui.press("escape")
        await ui.sees("notice 199")


def test_rows_of_overlapping_calls_stay_with_their_call():
    log = ChatLog()
    first, second, inner = (ToolCall("spawn_subagent", {}, name) for name in ("first", "second", "inner"))
    run = HookRun(id="r", hook_id="h", label="guard", event="PreToolUse", outcome=Outcome.BLOCKED)
    for fact in (
        facts.ToolStarted(first),
        facts.ToolStarted(second),
        facts.ToolStarted(inner, parent_id="first"),
        facts.ReplyDelta("void", parent_id="second"),
        facts.ReplyDiscarded("second"),
        facts.ReplyFinished("done", parent_id="first"),
        HookFinished(replace(run, parent_id="first", call_id="inner")),
    ):
        log.apply(fact)
    assert [(type(entry).__name__, *entry.calls) for entry in log.entries] == [
        ("ToolUse", "first"),
        ("ToolUse", "first", "inner"),
        ("HookUse", "first", "inner"),
        ("FoldedEntry", "first"),
        ("ToolUse", "second"),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_markdown_streamed_in_any_pieces_ends_as_if_drawn_whole(seed):
    chance = random.Random(seed)
    blocks = ["# Title", "1. one", "2. two\n   - in", "```py\nx = 1\n\ny = 2\n```", "a | b\n--|--\n1 | 2"]
    blocks += [
        "> quote",
        "---",
        "plain **bold**",
        "<div>",
        "[a]: http://b",
        "    code",
        "![a](b)",
        "-",
        "```",
    ]
    text = "".join(chance.choice(blocks) + chance.choice(["\n", "\n\n"]) for _ in range(10))
    empty = streamed = Rendering(chance.choice([3, 40]))
    for end in [*sorted(chance.sample(range(len(text)), 25)), len(text)]:
        streamed = streamed.of(text[:end])
    assert [(line.plain, line.spans) for line in streamed.lines] == [
        (line.plain, line.spans) for line in empty.of(text).lines
    ]


async def test_every_line_of_a_tall_row_can_be_read(matcha):
    async with matcha() as ui:
        await ui.send("!seq -f 'line %g.' 150")
        await ui.idle()
        await ui.press("tab", "enter")
        seen = set()
        await ui.sees("line 1.")
        while 150 not in seen:
            seen.update(map(int, re.findall(r"line (\d+)\.", ui.text)))
            await ui.press("pagedown")
        assert seen == set(range(1, 151))
