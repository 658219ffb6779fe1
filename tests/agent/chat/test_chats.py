"""Storing, resuming and compacting chats."""

import pytest

from hooks_core.domain.facts import HookFinished
from hooks_core.support.errors import MatchaError
from matcha_tui.agent.chat.stored import resumed_chat
from matcha_tui.agent.facts import ChatOpened, Ending, ToolStarted
from tests.support.chat import assert_each_call_is_answered, chatting, json_lines
from tests.support.scripted import ScriptedModel, call, fail, say, shell


async def test_a_resumed_chat_has_the_same_history_and_rows_but_not_full_access(workspace):
    workspace.hook("PreToolUse", type="inject_context", message="Careful")
    model = ScriptedModel([call("spawn_subagent", prompt="look"), shell("true")], cost=0.5)
    async with chatting(workspace, model=model) as first:
        await first.type()
    async with chatting(workspace, continue_last=True, mode=None) as second:
        assert (second.session.id, second.session.mode) == (first.session.id, "ask")
        assert second.session.usage.cost == first.session.usage.cost == 2
        await second.type("more")
    assert second.model.requests[0].history[:-3] == model.requests[-1].history
    assert "Mode: Ask" in second.model.requests[0].history[-1].text
    past = second.facts(ChatOpened)[0].history
    assert [fact.parent_id for fact in past if isinstance(fact, ToolStarted)] == ["", "call_1"]
    assert [fact.run.call_id for fact in past if isinstance(fact, HookFinished)] == ["call_1", "call_2"]
    assert first.transcript.stat().st_mode & 0o777 == 0o600


async def test_paths_are_stored_absolute_and_the_chat_is_current_at_each_hook(workspace):
    workspace.hook("PreToolUse", "cp ~/.matcha/chats/*/*.jsonl seen")
    async with chatting(workspace, call("write_file", file_path="a.txt", content="a")) as chat:
        await chat.type()
    [use] = json_lines(workspace.path("seen"))[-1]["message"]["content"]
    assert (use["name"], use["input"]["file_path"]) == ("Write", str(workspace.path("a.txt")))


async def test_a_chat_cut_off_anywhere_resumes(workspace):
    workspace.hook("PostToolUse", type="inject_context", message="Noté")
    async with chatting(workspace, say("Café") + shell("true") + shell("false"), shell("true")) as chat:
        await chat.type()
    whole = chat.transcript.read_bytes()
    line_ends = [at + extra for at, byte in enumerate(whole) if byte == ord("\n") for extra in (0, 1)]
    for length in (*range(0, len(whole), 23), *line_ends):
        chat.transcript.write_bytes(whole[:length])
        conversation = resumed_chat(chat.session.bus, workspace.places, chat.session.id).conversation
        conversation.add_message("next")
        conversation.close()
        assert_each_call_is_answered(conversation.history.messages)
        assert chat.transcript.read_bytes().startswith(whole[: whole.rfind(b"\n", 0, length + 1) + 1])
        assert json_lines(chat.transcript)[-1]["message"]["content"] == "next"


async def test_a_second_matcha_goes_on_in_a_copy(workspace):
    async with chatting(workspace) as first:
        await first.type("shared")
        async with chatting(workspace, continue_last=True) as second:
            await second.type("only in the copy")
    assert second.model.saw("shared")
    assert "copy" in second.notices
    assert "only in the copy" not in first.transcript.read_text()


async def test_an_empty_chat_leaves_no_file_and_an_unknown_id_is_named(workspace):
    with pytest.raises(MatchaError, match='no chat "nope"'):
        async with chatting(workspace, resume="nope"):
            pass
    async with chatting(workspace) as chat:
        assert chat.transcript.exists()
    assert not chat.transcript.exists()


async def test_a_chat_that_cannot_be_saved_goes_on(workspace):
    workspace.write("~/.matcha/chats", "a file in the way")
    async with chatting(workspace) as chat:
        assert await chat.type() is Ending.FINISHED
    assert chat.notices.count("Cannot save the chat") == 1


async def test_compaction_lasts_through_a_resume(workspace):
    async with chatting(workspace, say("OLD"), say("SUMMARY")) as first:
        await first.type()
        await first.type("/compact keep the paths")
    async with chatting(workspace, continue_last=True) as second:
        await second.type()
    assert "keep the paths" in first.model.requests[1].history[-1].text
    assert (second.model.saw("SUMMARY"), second.model.saw("OLD")) == (True, False)


@pytest.mark.parametrize(("summary", "blocked"), [(fail(), False), (say(" "), False), (say("x"), True)])
async def test_a_failed_or_blocked_compaction_keeps_the_history(workspace, summary, blocked):
    if blocked:
        workspace.hook("PreCompact", "exit 2")
    async with chatting(workspace, say("OLD"), summary) as chat:
        await chat.type()
        assert await chat.type("/compact") is (Ending.FINISHED if blocked else Ending.FAILED)
        await chat.type()
    assert "OLD" in chat.model.requests[-1].text


@pytest.mark.parametrize(
    "steps", [[say("OLD" * 400, input_tokens=900)], [say("OLD"), fail(context_full=True)]]
)
async def test_a_full_context_is_compacted_and_the_request_kept(workspace, steps):
    model = ScriptedModel([*steps, say("SUMMARY")], context_window=1000)
    async with chatting(workspace, model=model) as chat:
        await chat.type()
        assert await chat.type("REQUEST") is Ending.FINISHED
    assert [word in model.requests[-1].text for word in ("SUMMARY", "REQUEST", "OLD")] == [True, True, False]
