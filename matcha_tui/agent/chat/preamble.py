"""The system text and tool list that start every request of a chat.

A change to either misses the provider's cache, and newer Claude models refuse it. So they stay as they were
first sent, and what has changed since is told at the end of the chat.
"""

from collections.abc import Sequence

from matcha_tui.agent.model.interface import ToolSpec


class Preamble:
    def __init__(self, instructions: str, tools: Sequence[ToolSpec]) -> None:
        self.instructions, self.tools = instructions, tuple(tools)
        """What is sent."""
        self._told = instructions, self.tools

    def is_current(self, instructions: str, tools: Sequence[ToolSpec]) -> bool:
        return self._told == (instructions, tuple(tools))

    def update(self, instructions: str, tools: Sequence[ToolSpec]) -> str:
        """Take in how things stand now. Returns the news for the model, if any."""
        (old_instructions, old_tools), self._told = self._told, (instructions, tuple(tools))
        news = [*_instruction_news(old_instructions, instructions), *self._update_tools(old_tools, tools)]
        return "\n\n".join(news)

    def _update_tools(self, before: Sequence[ToolSpec], now: Sequence[ToolSpec]) -> list[str]:
        """A model can call only what the list holds, so new tools and new arguments do change it."""
        sent, told = {tool.name: tool for tool in self.tools}, {tool.name: tool for tool in before}
        news, back = [], []
        for tool in now:
            last = told.pop(tool.name, None)
            if tool.name not in sent or sent[tool.name].parameters != tool.parameters:
                sent[tool.name] = tool
                continue
            if last is None:
                back.append(tool.name)
            if (last or sent[tool.name]).description != tool.description:
                news.append(f"The tool {tool.name} is now described so:\n{tool.description}")
        self.tools = tuple(sent.values())
        if told:
            news.append(f"These tools are not available for now: {', '.join(told)}.")
        if back:
            news.append(f"These tools are available again: {', '.join(back)}.")
        return news


def _instruction_news(before: str, now: str) -> list[str]:
    old, new = dict.fromkeys(before.split("\n\n")), dict.fromkeys(now.split("\n\n"))
    changes = (
        ("These parts of your instructions no longer apply:", [part for part in old if part not in new]),
        ("Your instructions now include:", [part for part in new if part not in old]),
    )
    return ["\n\n".join([heading, *parts]) for heading, parts in changes if parts]
