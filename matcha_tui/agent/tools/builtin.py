"""The tools that every agent starts with, each given only what it uses."""

from hooks_core.system import HookSystem
from matcha_tui.agent.tools.base import Tool
from matcha_tui.agent.tools.files.tools import EditTool, ReadTool, WriteTool
from matcha_tui.agent.tools.hooks.tools import ChangeHook, CreateHook, DeleteHook, Guide, ListHooks
from matcha_tui.agent.tools.hooks.trial import TestHookTool
from matcha_tui.agent.tools.search.tools import GlobTool, GrepTool
from matcha_tui.agent.tools.shell.host import ShellHost
from matcha_tui.agent.tools.shell.tools import ShellTool, StopJobTool
from matcha_tui.agent.tools.web import WebFetchTool


def builtin_tools(hooks: HookSystem, shell: ShellHost) -> list[Tool]:
    files = [ReadTool(), WriteTool(), EditTool(), GlobTool(hooks.catalog), GrepTool(hooks.catalog)]
    guide = Guide()
    managing = [tool(hooks, guide) for tool in (ListHooks, CreateHook, ChangeHook, DeleteHook, TestHookTool)]
    return [ShellTool(shell), StopJobTool(shell.jobs), *files, WebFetchTool(), *managing]
