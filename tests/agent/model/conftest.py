"""The real client, talking to a scripted server."""

import os

import pytest

from matcha_tui.agent.model import remote
from matcha_tui.agent.model.connect import connect
from matcha_tui.agent.model.interface import ModelError, ToolReturn, UserText
from matcha_tui.agent.tools.files.tools import EditTool, ReadTool, WriteTool
from matcha_tui.agent.tools.search.tools import GlobTool, GrepTool
from matcha_tui.agent.tools.shell.tools import ShellTool
from tests.support.model_server import KEY, MODELS, ModelServer

TOOLS = [tool.spec for tool in (ShellTool, ReadTool, WriteTool, EditTool, GlobTool, GrepTool)]
HELLO = UserText("Hello")
GREETING = (HELLO,)


def answered(reply, text="the result", failed=False):
    return [HELLO, reply, *(ToolReturn(each.id, each.name, text, failed) for each in reply.calls)]


class Line:
    """A server, the models connected to it, and the progress that they have reported."""

    def __init__(self, server, name):
        self.server, self.progress, self.models = server, [], []
        self.switch(name)

    def switch(self, name):
        self.model = connect(name)
        self.models.append(self.model)

    async def ask(self, *steps, history=GREETING, tools=TOOLS):
        self.server.steps += steps
        return await self.model.reply("Be brief.", history, tools, self.progress.append)

    async def failure(self, *steps, **request):
        with pytest.raises(ModelError) as caught:
            await self.ask(*steps, **request)
        assert KEY not in str(caught.value)
        return caught.value

    @property
    def sent(self):
        return self.server.requests[-1].body

    def said(self, kind):
        return [progress.text for progress in self.progress if progress.kind == kind]


@pytest.fixture(params=MODELS)
def wire(request):
    return request.param


@pytest.fixture
async def line(wire, monkeypatch):
    monkeypatch.setattr(remote, "BACK_OFF_SECONDS", (0.001, 0.002))
    with ModelServer() as server:
        os.environ.update(server.environment(wire))
        line = Line(server, MODELS[wire])
        yield line
        for model in line.models:
            await model.aclose()
