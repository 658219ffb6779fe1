"""API keys are hidden from the model, the transcript and the screen, and the hiding destroys none."""

import asyncio

import pytest

from hooks_core.domain.bus import Bus
from matcha_tui.agent.chat.streaming import KeyFilter, ReplyStream
from matcha_tui.agent.facts import ReplyDelta, ToolOutput
from matcha_tui.agent.model.interface import Progress
from matcha_tui.agent.tools.output import OUTPUT_LIMIT, clip_line, trim
from tests.support.chat import chatting
from tests.support.scripted import call, say, shell
from tests.support.waiting import until

KEY = "sk-0123456789abcdefghij"
ENV = f"KEY={KEY}\nDEBUG=0\n"


@pytest.fixture(autouse=True)
def key(workspace, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


async def test_a_key_reaches_neither_model_nor_transcript(workspace):
    async with chatting(workspace, shell("printenv OPENAI_API_KEY")) as chat:
        await chat.type()
    assert chat.statuses == ["done"]
    assert KEY not in chat.transcript.read_text() + chat.model.requests[-1].text


@pytest.mark.parametrize("size", [1, 2, 7, 30])
def test_a_key_is_hidden_however_it_is_split(size):
    text, keys = f"ask-{KEY}{KEY} sk-01 is", KeyFilter()
    shown = [keys.feed(text[at : at + size]) for at in range(0, len(text), size)]
    assert "".join(shown) + keys.flush() == "ask-****** sk-01 is"


def test_what_was_held_back_stays_with_its_own_kind_of_text():
    bus = Bus()
    deltas, stream = bus.subscribe(ReplyDelta), ReplyStream(bus, "")
    for piece in (("reasoning", "yes"), ("text", "oops"), ("retry", ""), ("text", "ok")):
        stream.add(Progress(*piece))
    shown = [(delta.text, delta.is_reasoning) for delta in deltas.take()]
    assert shown == [("ye", True), ("s", True), ("oop", False), ("ok", False)]


async def test_a_reply_that_ends_like_the_start_of_a_key_streams_whole(workspace):
    async with chatting(workspace, say("Yes")) as chat:
        await chat.type()
    assert "".join(delta.text for delta in chat.facts(ReplyDelta)) == "Yes"


async def test_a_commands_output_hides_a_key_that_comes_in_halves(workspace):
    halves = f"printf 'key {KEY[:9]}'; until test -e go; do sleep 0.01; done; echo {KEY[9:]}"

    async def release():
        await until(lambda: chat.facts(ToolOutput))
        workspace.write("go", "")

    async with chatting(workspace) as chat:
        await asyncio.gather(chat.type(f"!{halves}"), release())
    assert "".join(output.text for output in chat.facts(ToolOutput)) == "key ***\n"


def test_cutting_long_output_leaves_no_half_of_a_key():
    assert "sk-" not in trim(KEY * OUTPUT_LIMIT) + clip_line(KEY * 10, 20)


@pytest.mark.parametrize(
    "step",
    [
        call("write_file", file_path=".env", content="KEY=***\nDEBUG=1\n"),
        call("edit_file", file_path=".env", old_string="KEY=***\nDEBUG=0", new_string="KEY=***\nDEBUG=1"),
    ],
)
async def test_writing_back_what_was_read_does_not_destroy_a_key(workspace, step):
    path = workspace.write(".env", ENV)
    around_it = call("edit_file", file_path=".env", old_string="DEBUG=0", new_string="DEBUG=1 # ***")
    async with chatting(workspace, call("read_file", file_path=".env"), step, around_it) as chat:
        await chat.type()
    assert chat.statuses == ["done", "failed", "done"]
    assert chat.model.saw(".env holds an API key")
    assert path.read_text() == f"KEY={KEY}\nDEBUG=1 # ***\n"
