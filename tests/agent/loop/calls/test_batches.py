"""The calls of one reply: which run together, in what order they are answered, and what ends them."""

import asyncio

import pytest

from hooks_core.domain.questions import RefusalWithReason
from matcha_tui.agent.facts import ChatOpened, Ending, ToolFinished, ToolRunning, ToolStarted
from matcha_tui.agent.model.interface import ToolReturn
from tests.support.chat import assert_each_call_is_answered, chatting, json_lines
from tests.support.scripted import call, hang, say, shell


def read(name):
    return call("read_file", file_path=name)


def results(request):
    return [message for message in request.history if isinstance(message, ToolReturn)]


async def test_reads_run_together_and_keep_their_order_also_on_resume(workspace):
    for name in "ab":
        workspace.write(name, name)
    # The first can start only once the second has run.
    workspace.hook("PreToolUse", "until test -e ended; do sleep .02; done", **{"if": "Read(a)"})
    workspace.hook("PostToolUse", "touch ended")
    workspace.hook("PostToolBatch", "cat >> batches; echo >> batches")
    async with chatting(workspace, read("a") + read("b") + shell("echo c")) as chat:
        await chat.type()
        assert [fact.call.id for fact in chat.facts(ToolFinished)] == ["call_2", "call_1", "call_3"]
        sent = results(chat.model.requests[-1])
        assert [result.call_id for result in sent] == ["call_1", "call_2", "call_3"]
    [batch] = [line for line in workspace.path("batches").read_text().splitlines() if line]
    workspace.write("batches", batch)
    answered = json_lines(workspace.path("batches"))[0]["tool_calls"]
    assert [(each["tool_name"], each["tool_response"]) for each in answered] == [
        ("Read", "1\ta"),
        ("Read", "1\tb"),
        ("Bash", "c"),
    ]
    async with chatting(workspace, continue_last=True) as resumed:
        await resumed.type()
        assert results(resumed.model.requests[0]) == sent
        past = resumed.facts(ChatOpened)[0].history
        assert [fact.call.id for fact in past if isinstance(fact, ToolStarted)] == [
            "call_1",
            "call_2",
            "call_3",
        ]


async def test_a_read_waits_for_the_command_before_it(workspace):
    async with chatting(workspace, shell("sleep .1; echo NEW42 > a") + read("a") + read("a")) as chat:
        await chat.type()
        assert chat.statuses == ["done"] * 3


async def test_subagents_run_together_and_esc_ends_them_all(workspace):
    both = call("spawn_subagent", prompt="one") + call("spawn_subagent", prompt="two")
    async with chatting(workspace, both, shell("sleep 60"), shell("sleep 60")) as chat:
        assert await chat.interrupt_when(lambda: len(chat.facts(ToolRunning)) == 4) is Ending.INTERRUPTED
        assert chat.statuses == ["interrupted"] * 4
        await chat.type()
        assert_each_call_is_answered(chat.model.requests[-1].history)


async def test_a_halt_in_one_subagent_ends_the_other(workspace):
    workspace.hook("PreToolUse", type="block", halt=True, matcher="Bash")
    both = call("spawn_subagent", prompt="one") + call("spawn_subagent", prompt="two")
    async with chatting(workspace, both, hang(), shell("true")) as chat:
        assert await asyncio.wait_for(chat.type(), 20) is Ending.HALTED
        await chat.type()
        assert_each_call_is_answered(chat.model.requests[-1].history)


async def test_a_block_after_the_batch_ends_the_turn(workspace):
    workspace.hook("PostToolBatch", type="block", reason="Enough")
    async with chatting(workspace, shell("true")) as chat:
        assert await chat.type() is Ending.HALTED
        assert len(chat.model.requests) == 1


async def test_a_refusal_withdraws_the_cards_behind_it_but_not_the_next_replys(workspace):
    first = read("~/a") + read("~/b") + shell("touch one")
    answers = [RefusalWithReason("Private"), "allow"]
    async with chatting(workspace, first, shell("touch two"), mode="ask", answers=answers) as chat:
        await chat.type()
        assert len(chat.questions) == 2
        told = [result.text for result in results(chat.model.requests[1])]
    assert told[0].endswith("The user said: Private")
    assert all(text.startswith("Not run") for text in told[1:])
    assert (workspace.path("one").exists(), workspace.path("two").exists()) == (False, True)


async def test_with_nobody_to_ask_the_other_calls_run(workspace):
    workspace.write("a", "a")
    async with chatting(workspace, shell("touch one") + read("a"), mode="ask", unattended=True) as chat:
        await chat.type()
        assert chat.statuses == ["refused", "done"]


@pytest.mark.parametrize(
    ("step", "told"),
    [
        (call("read_file", file_path="a", offset=" 2", limit=1.0), "2\ttwo"),
        (call("read_file", file_path="a", offset="2.5"), "offset must be a whole number"),
        (call("read_file", file_path="a", offset="NaN"), "offset must be a whole number"),
        (call("read_file", file_path="a", unheard=None), "1\tone"),
        (call("read_file", filepath="a"), "it has no filepath. Did you mean file_path?"),
        (call("edit_file", file_path="a", old_string="o", new_string=0, replace_all="True"), "Changed a"),
        (shell("touch ran", cwd="elsewhere"), "it has no cwd"),
    ],
)
async def test_arguments_are_read_as_meant_or_named(workspace, step, told):
    workspace.write("a", "one\ntwo\n")
    async with chatting(workspace, step, say("ok")) as chat:
        await chat.type()
        assert told in results(chat.model.requests[-1])[-1].text
