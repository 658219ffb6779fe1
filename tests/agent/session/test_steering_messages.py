"""A message that is typed while a turn runs."""

import asyncio

import pytest

from hooks_core.domain.questions import RefusalWithReason
from matcha_tui.agent.facts import Ending, PromptReturned, TurnStarted
from tests.support.chat import assert_each_call_is_answered, chatting
from tests.support.scripted import call, shell
from tests.support.waiting import until

WAIT = shell("touch waiting; until test -e go; do sleep .02; done")


async def type_during(chat, workspace, *texts):
    turns = [asyncio.create_task(chat.type())]
    await until(workspace.path("waiting").exists)
    turns += [asyncio.create_task(chat.type(text)) for text in texts]
    await until(lambda: chat.session.queued == list(texts))
    workspace.write("go", "")
    return turns


async def test_it_reaches_the_next_step_through_the_hooks_and_is_resumed(workspace):
    workspace.hook("UserPromptSubmit", "grep -q secret && exit 2; echo CONTEXT42")
    workspace.write("notes", "NOTE42")
    async with chatting(workspace, WAIT) as chat:
        turns = await type_during(chat, workspace, "my secret", "follow @notes")
        assert await asyncio.gather(*turns) == [Ending.FINISHED, Ending.BLOCKED, Ending.FINISHED]
        _, second = chat.model.requests
        assert_each_call_is_answered(second.history)
        assert ("follow @notes" in second.text, "NOTE42" in second.text, "my secret" in second.text) == (
            True,
            True,
            False,
        )
        assert second.text.count("CONTEXT42") == 2
        assert [fact.text for fact in chat.facts(PromptReturned)] == ["my secret"]
        assert len(chat.facts(TurnStarted)) == 1
    async with chatting(workspace, continue_last=True) as resumed:
        await resumed.type()
        assert resumed.model.requests[0].history[: len(second.history)] == second.history


async def test_it_costs_none_of_the_replys_calls(workspace):
    async with chatting(workspace, WAIT + shell("touch late")) as chat:
        await asyncio.gather(*await type_during(chat, workspace, "and then this"))
    assert workspace.path("late").exists()
    assert chat.model.requests[-1].history[-1].text == "and then this"


async def test_it_does_not_pass_a_command_that_was_typed_before_it(workspace):
    async with chatting(workspace, WAIT) as chat:
        await asyncio.gather(*await type_during(chat, workspace, "/clear", "afresh"))
        assert ["afresh" in request.text for request in chat.model.requests] == [False, False, True]


async def test_esc_during_its_hooks_gives_it_back(workspace):
    workspace.hook("UserPromptSubmit", "grep -q slowly && touch judging && sleep 60; true")
    async with chatting(workspace, WAIT) as chat:
        turns = await type_during(chat, workspace, "slowly")
        await until(workspace.path("judging").exists)
        chat.session.interrupt()
        assert await asyncio.gather(*turns) == [Ending.INTERRUPTED] * 2
        assert [fact.text for fact in chat.facts(PromptReturned)] == ["slowly"]


@pytest.mark.parametrize("step", [shell("touch a"), call("ask_user", questions=[{"question": "Which?"}])])
@pytest.mark.parametrize(("words", "passes"), [("my secret", False), ("use make", True)])
async def test_words_typed_at_a_card_pass_the_same_hooks(workspace, step, words, passes):
    workspace.hook("UserPromptSubmit", "grep -q secret && exit 2; true")
    async with chatting(workspace, step, mode="ask", answers=[RefusalWithReason(words)]) as chat:
        await chat.type()

    assert (words in chat.model.requests[-1].text) == passes
    assert [fact.text for fact in chat.facts(PromptReturned)] == [words] * (not passes)


async def test_esc_gives_waiting_commands_back_whole(workspace):
    typed = ["/resume 12ab", "/undo force", "/rewind 1 files force"]
    async with chatting(workspace, WAIT) as chat:
        turns = [asyncio.create_task(chat.type())]
        await until(workspace.path("waiting").exists)
        turns += [asyncio.create_task(chat.type(text)) for text in typed]
        await until(lambda: len(chat.session.queued) == len(typed))
        chat.session.interrupt()
        await asyncio.gather(*turns)
    assert [fact.text for fact in chat.facts(PromptReturned)] == ["\n".join(typed)]


async def test_an_undo_that_waits_for_the_turn_stays_in_view(workspace):
    async with chatting(workspace, WAIT) as chat:
        await asyncio.gather(*await type_during(chat, workspace, "/undo"))
    assert not workspace.path("waiting").exists()
