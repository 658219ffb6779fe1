"""The start of a request stays as it is through a chat, a resume and a compaction's own request."""

import os
import re
from itertools import pairwise

import pytest

from matcha_tui.agent.chat.preamble import Preamble
from matcha_tui.agent.model.interface import ToolSpec
from tests.support.chat import chatting
from tests.support.model_server import MODELS, ModelServer
from tests.support.scripted import call, say

READ, FIND = ToolSpec("read", "Reads.", {}), ToolSpec("db__find", "Finds.", {})


def test_changed_paragraphs_are_news_once():
    start = Preamble("Rules\n\nMonday", [READ])
    news = start.update("Rules\n\nTuesday", [READ])

    assert start.instructions == "Rules\n\nMonday"
    assert news.index("no longer apply") < news.index("Monday") < news.index("Tuesday")
    assert "Rules" not in news
    assert start.update("Rules\n\nTuesday", [READ]) == ""


def test_a_tool_that_goes_keeps_its_place_and_a_new_one_joins_the_end():
    start = Preamble("", [FIND, READ])

    assert "not available for now: db__find" in start.update("", [READ])
    assert "available again: db__find" in start.update("", [READ, FIND])
    assert "Reads more." in start.update("", [ToolSpec("read", "Reads more.", {}), FIND])
    assert start.tools == (FIND, READ)
    start.update("", [added := ToolSpec("db__add", "Adds.", {}), READ, FIND])
    assert start.tools == (FIND, READ, added)


@pytest.mark.parametrize("wire", MODELS)
async def test_each_request_starts_with_the_whole_of_the_one_before(workspace, wire):
    workspace.write("a.txt", "x")
    workspace.write("AGENTS.md", "Use tabs.")
    steps = [say("Looking.", reasoning="Hm.") + call("read_file", file_path="a.txt")]
    with ModelServer(steps) as server:
        os.environ.update(server.environment(wire))
        async with chatting(workspace, model=MODELS[wire]) as chat:
            await chat.type("read it")
        workspace.write("AGENTS.md", "Use spaces.")
        async with chatting(workspace, model=MODELS[wire], continue_last=True) as chat:
            await chat.type("again")
            await chat.type("/compact")
    texts = [re.sub(r',"cache_control":\{.*?\}', "", request.text) for request in server.requests]

    assert [after.startswith(before.removesuffix("]}")) for before, after in pairwise(texts)] == [True] * 3
    assert "Use spaces." in texts[2]
