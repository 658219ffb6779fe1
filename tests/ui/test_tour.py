"""The demo's model, as the app drives it."""

import asyncio

import pytest

from matcha_tui.agent.demo.tour import TourModel
from matcha_tui.agent.tools.shell.tools import ShellTool


async def test_a_step_that_is_stopped_is_played_again():
    model, tools = TourModel(paced=False), [ShellTool.spec]

    def stop(progress):
        raise asyncio.CancelledError

    with pytest.raises(asyncio.CancelledError):
        await model.reply("", [], tools, stop)
    reply = await model.reply("", [], tools, lambda progress: None)

    assert reply.calls[0].arguments == {"command": "rm -rf build orders"}
