"""What the chat shows of a turn."""

import re

import pytest

from hooks_core.domain.events import PermissionMode
from tests.support.scripted import ScriptedModel, call, fail, hang, say, shell
from tests.support.waiting import until

FULL = PermissionMode.FULL_ACCESS
REPLY = """\
## The fix

`total()` skipped the **last** item; see [the docs](https://example.com/sum).

1. Loop over every item
2. Round once, at the end

```python
def total(items):  # in cents
    return round(sum(item.price for item in items), 2)
```

| Case | Before | After |
|---|---|---|
| one item | 0 | 5 |
"""


async def test_start(matcha):
    async with matcha() as ui:
        await ui.sees("Message Matcha…", "~/shop · Ask · scripted · 0 hooks")
        assert ui.app.focused is ui.app.chat.prompt
        await ui.picture("empty")


async def test_no_model(matcha):
    async with matcha(None) as ui:
        await ui.sees("No model is set", "no model")
        await ui.picture("start")
        await ui.send("!echo still works")
        await ui.sees("✓ !echo still works")
        await ui.send("hello")
        await ui.idle()
        assert ui.app.chat.prompt.text == "hello"


@pytest.mark.parametrize("size", [(120, 36), (60, 20)], ids=["wide", "small"])
async def test_markdown(matcha, size):
    model = ScriptedModel(
        [say(REPLY, reasoning="The range stops one short.", input_tokens=24_000)], cost=0.04
    )
    async with matcha(model=model, size=size) as ui:
        await ui.send("why is the total wrong?")
        await ui.idle()
        await ui.sees("def total(items):", "(https://example.com/sum)", "12%", "$0.04")
        assert "**" not in ui.text
        await ui.picture("reply")


async def test_escape_stops_a_reply_and_the_chat_goes_on(matcha):
    async with matcha([hang("Let me start with", reasoning="Where to begin?"), say("Again.")]) as ui:
        await ui.send("go")
        await ui.sees("Let me start with", "Working…", "esc Stop generating")
        await ui.send("then this")
        await ui.sees("queued › then this")
        await ui.picture("streaming")
        await ui.type("and a draft")
        await ui.press("escape")
        await ui.idle()
        await ui.sees("Let me start with", "Stopped.")
        assert ui.app.chat.prompt.text == "then this\nand a draft"
        await ui.picture("stopped")
        await ui.press("enter")
        await ui.sees("Again.")


async def test_reasoning_shows_while_it_streams_then_folds(matcha):
    thought = "First this.\n\nThen that.\n\nLast of all the other."
    async with matcha([hang(reasoning=thought)]) as ui:
        await ui.send("go")
        await ui.sees("◌ Reasoning", "Last of all")
        assert "First this." not in ui.text
        await ui.press("escape")
        await ui.idle()
        await ui.press("ctrl+o")
        await ui.sees("▾ ◇ Reasoning", "  First this.\n")


async def test_tool_rows(matcha, workspace):
    workspace.write("cart.py", "def total(items):\n    return sum(items[:-1])\n")
    steps = [
        say("Looking.") + call("read_file", file_path="cart.py") + call("grep", pattern="total"),
        call("edit_file", file_path="cart.py", old_string="items[:-1]", new_string="items"),
        shell("seq 9") + shell("echo 1 failed; exit 1"),
        say("Fixed."),
    ]
    async with matcha(steps, mode=FULL, size=(120, 36)) as ui:
        await ui.send("fix the total")
        await ui.idle()
        await ui.sees("✓ Read  cart.py", "+1 -1", "2 +     return sum(items)", "5 earlier lines", "· failed")
        await ui.picture("folded")
        await ui.press("ctrl+o")
        await ui.sees("$ seq 9")
        assert "earlier lines" not in ui.text
        await ui.press("ctrl+o")
        await ui.sees("5 earlier lines")


async def test_output_shows_while_a_command_runs(matcha):
    async with matcha() as ui:
        await ui.send("!echo building; sleep 60")
        await ui.sees("◌ !echo building", "\n       building", "Running…")
        await ui.picture("running")
        await ui.press("escape")
        await ui.sees("· interrupted\n       building")


async def test_a_subagents_rows_nest_under_its_call(matcha, workspace):
    workspace.write("cart.py", "total = 0\n")
    steps = [
        call("spawn_subagent", prompt="Find the total.", description="Look for the total"),
        call("grep", pattern="total"),
        say("It is in cart.py."),
        say("Found it."),
    ]
    async with matcha(steps) as ui:
        await ui.send("where is it?")
        await ui.idle()
        await ui.sees("Delegate  Look for the total", "│ ▸ ✓ Search  total", "│ ▸ ◇ Reply  It is in cart.py.")
        await ui.picture("nested")


async def test_a_subagents_reply_expands_as_markdown(matcha):
    async with matcha([call("spawn_subagent", prompt="Look."), say("- in **cart.py**"), say("Found.")]) as ui:
        await ui.send("where is it?")
        await ui.idle()
        await ui.press("tab", "enter")
        await ui.sees("• in cart.py")


async def test_a_failed_request_says_why_and_keeps_the_message(matcha):
    async with matcha([fail("The server refused the key. Check OPENAI_API_KEY.")]) as ui:
        await ui.send("hello")
        await ui.idle()
        await ui.sees("✗ The server refused the key.", "hello")
        await ui.picture("error")


async def test_a_summary_folds(matcha):
    async with matcha([say("Hello."), say("We said hello.")]) as ui:
        await ui.send("hi")
        await ui.idle()
        await ui.send("/compact")
        await ui.idle()
        await ui.sees("▸ ◇ Compacted")
        await ui.picture("compacted")
        await ui.press("tab", "enter")
        await ui.sees("▾ ◇ Compacted", "▌     We said hello.")


async def test_markup_and_escape_codes_stay_text(matcha, workspace):
    odd = "[/foo] \x1b[2J[b]x\x07"
    workspace.hook("PreToolUse", answer={"systemMessage": odd}, statusMessage=odd)
    steps = [
        say(f"{odd} <b>&#27;", reasoning=odd) + shell(f"echo '{odd}'") + call(odd, {odd: odd}),
        fail(odd),
    ]
    async with matcha(steps, mode=FULL, size=(100, 60), welcome=odd) as ui:
        await ui.send("[/foo] [b]")
        await ui.idle()
        ui.app.notify(odd)
        for _ in ("folded", "expanded"):
            await ui.sees("› [/foo] [b]", "[/foo] [b]x\\x07 <b>", "echo '[/foo] \\x1b[2J")
            assert not {"\x1b", "\x07"} & set(ui.text)
            await ui.press("ctrl+o")


async def test_the_bell_rings_only_when_the_terminal_is_not_focused(matcha, monkeypatch):
    async with matcha([shell("true"), shell("false")]) as ui:
        rings = []
        monkeypatch.setattr(ui.app, "bell", lambda: rings.append(1))
        await ui.send("go")
        await ui.card()
        assert not rings
        ui.app.app_focus = False
        ui.app.chat.cards.card.post_message(ui.app.chat.cards.card.Answered("allow"))
        await until(lambda: rings)


async def test_copying_the_last_reply(matcha):
    async with matcha([say("Use `sum`.")]) as ui:
        await ui.send("hi")
        await ui.idle()
        await ui.press("ctrl+y")
        await ui.sees("Copied the last reply.")
        assert ui.app.clipboard == "Use `sum`."


async def test_selecting_part_of_a_reply_with_the_mouse(matcha):
    async with matcha([say("Use the **sum** function.")]) as ui:
        await ui.send("hi")
        await ui.idle()
        await ui.pilot.mouse_down("AnswerRow", (4, 0))
        await ui.pilot.hover("AnswerRow", (10, 0))
        await ui.pilot.mouse_up("AnswerRow", (10, 0))
        await ui.press("ctrl+c")
        assert ui.app.clipboard.startswith("the su")


async def test_a_key_in_a_tool_call_stays_off_the_screen(matcha, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789abcdef0123")
    async with matcha([shell("echo sk-0123456789abcdef0123")], mode=FULL) as ui:
        await ui.send("go")
        await ui.idle()
        await ui.press("ctrl+o")
        await ui.sees("$ echo")
        assert "0123456789" not in ui.text


async def test_a_search_or_a_read_says_how_much_it_found(matcha, workspace):
    workspace.write("cart.py", "total = 0\n" * 600)
    workspace.write("empty.py", "")
    searches = call("grep", pattern="nothing") + call("grep", pattern="total") + call("glob", pattern="*.py")
    reads = call("read_file", file_path="empty.py") + call("read_file", file_path="cart.py", limit=5)
    async with matcha([searches + reads + call("list_hooks")]) as ui:
        await ui.send("look")
        await ui.sees(
            "nothing · no matches", "total · 500+ matches", "*.py · 2 files", "List hooks · 0 hooks"
        )
        await ui.sees("empty.py · 0 lines", "cart.py · 5+ lines")


async def test_what_a_language_server_finds_shows_under_the_edit(matcha, workspace):
    server = '[lsp_servers.ruff]\ncommand = "ruff"\nargs = ["server"]\nextensions = ["py"]\n'
    workspace.write("~/.matcha/config.toml", server)
    async with matcha([call("write_file", file_path="till.py", content="print(total)\n")], mode=FULL) as ui:
        await ui.send("go")
        await ui.sees("1 + print(total)\n       Language servers report 1 problem:", "Undefined name `total`")


@pytest.mark.parametrize(
    ("paste", "folded"),
    [("a line\n" * 100, "… 94 more lines, sent in full"), ("word " * 1000, "more characters, sent in full")],
    ids=["lines", "one line"],
)
async def test_a_long_message_shows_both_ends_and_expands(matcha, paste, folded):
    async with matcha([say("Seen.")]) as ui:
        ui.app.link.submit(f"The log:\n{paste}What failed?")
        await ui.sees("› The log:", folded, "failed?", "Seen.")
        await ui.press("tab", "enter")
        await ui.sees_no("sent in full")
        await ui.press("enter")
        await ui.sees(folded)


async def test_a_commands_table_wraps_in_its_last_column(matcha):
    async with matcha() as ui:
        await ui.send("/mode")
        await ui.sees("shows a\n" + " " * len("   ●  ask           ") + "card.")


async def test_a_failed_row_leaves_out_the_advice_for_the_model(matcha, workspace):
    workspace.write("a", "old")
    steps = [call("write_file", file_path="a", content="new") + shell("sleep 60", timeout=50)]
    async with matcha(steps, mode=FULL, size=(120, 36)) as ui:
        await ui.send("go")
        await ui.sees("unread", "timed out")
        assert not re.search("Read it first|run_in_background", ui.text)
