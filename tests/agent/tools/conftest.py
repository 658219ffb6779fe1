"""Running a built-in tool as the loop does."""

import pytest

from hooks_core.domain.events import Agent, Chat, ToolCall
from hooks_core.domain.questions import Nobody
from hooks_core.domain.tools import with_absolute_path
from hooks_core.system import HookSystem
from matcha_tui.agent.tools.base import ToolContext
from matcha_tui.agent.tools.builtin import builtin_tools
from matcha_tui.agent.tools.shell.host import ShellHost


class Toolbox:
    def __init__(self, places):
        self.hooks = HookSystem(places, log=False)
        self.tools = {tool.spec.name: tool for tool in builtin_tools(self.hooks, ShellHost(self.hooks))}
        self.output = []
        self.context = ToolContext(
            places=places,
            chat=Chat(session_id="chat-1"),
            agent=Agent(),
            ask=Nobody().ask,
            on_output=self.output.append,
        )

    def _call(self, name, input):
        assert self.tools[name].input_error(input) == ""
        return with_absolute_path(ToolCall(name, input), self.context.places.launch)

    async def run(self, name, **input):
        return await self.tools[name].run(self._call(name, input), self.context)

    def preview(self, name, **input):
        sections = self.tools[name].preview(self._call(name, input), self.context)
        return [(section.label, section.text) for section in sections]


@pytest.fixture
def toolbox(workspace):
    return Toolbox(workspace.places)
