"""A summary replaces the history only when it is whole, and never costs the request in hand."""

import os

from matcha_tui.agent.model.interface import UserText
from tests.support.chat import chatting
from tests.support.model_server import MODELS, ModelServer
from tests.support.scripted import fail, say, shell


async def test_a_cut_off_summary_is_not_used(workspace):
    async with chatting(workspace, say("Noted."), say("The user wan", truncated=True)) as chat:
        for text in ("keep this fact", "/compact", "go on"):
            await chat.type(text)

    assert UserText("keep this fact") in chat.model.requests[-1].history
    assert "summary was cut off" in chat.notices


async def test_a_model_that_calls_a_tool_instead_is_asked_with_none(workspace):
    async with chatting(workspace, say("Noted."), shell("touch ran"), say("The summary.")) as chat:
        for text in ("keep this fact", "/compact", "go on"):
            await chat.type(text)

    assert [bool(request.tools) for request in chat.model.requests] == [True, True, False, True]
    assert "The summary." in chat.model.requests[-1].text
    assert not workspace.path("ran").exists()


async def test_a_long_request_is_carried_over_whole(workspace):
    request = f"Start. {'word ' * 60_000}End."
    async with chatting(workspace, shell("true"), fail(context_full=True), say("The summary.")) as chat:
        await chat.type(request)

    assert chat.model.requests[-1].history[0].text.endswith(request)


async def test_one_that_alone_fills_the_window_keeps_both_ends_and_the_user_hears(workspace):
    async with chatting(workspace, say("Hi."), say("The summary.")) as chat:
        chat.model.context_window = 10_000
        await chat.type("hello")
        await chat.type(f"Start. {'word ' * 10_000}End.")
    text = chat.model.requests[-1].history[0].text

    assert "Start. " in text
    assert text.endswith("End.")
    assert "only its start and its end" in chat.notices


async def test_a_model_whose_call_is_left_as_text_is_asked_with_no_tools(workspace):
    with ModelServer([say("Noted."), say('<tool_call>{"name": "glob"}'), say("The summary.")]) as server:
        os.environ.update(server.environment())
        async with chatting(workspace, model=MODELS["chat"]) as chat:
            for text in ("keep this fact", "/compact", "go on"):
                await chat.type(text)

    assert "The summary." in server.requests[-1].text


async def test_a_summary_is_asked_for_with_the_agents_effort_since_another_would_miss_the_cache(workspace):
    workspace.write(
        "~/.matcha/agents/deep.md", "---\nname: deep\ndescription: Thinks.\neffort: high\n---\nThink."
    )
    async with chatting(workspace, say("Noted."), say("The summary."), agent="deep") as chat:
        for text in ("keep this fact", "/compact"):
            await chat.type(text)

    assert chat.model.efforts == ["high", "high"]
