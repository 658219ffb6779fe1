"""The tools that every agent starts with."""

from matcha_tui.agent.tools.base import Tool
from matcha_tui.agent.tools.files import EditTool, ReadTool, WriteTool
from matcha_tui.agent.tools.search import GlobTool, GrepTool
from matcha_tui.agent.tools.shell import ShellTool


def builtin_tools() -> list[Tool]:
    return [ShellTool(), ReadTool(), WriteTool(), EditTool(), GlobTool(), GrepTool()]
