"""What a chat lends to `prompt`, `agent` and `mcp_tool` hooks: a model, tools and its MCP servers."""

import os
from collections.abc import Callable
from contextlib import suppress

from hooks_core.domain.events import ToolCall, ToolResult
from hooks_core.domain.tools import EDIT, GLOB, GREP, READ, SHELL, WRITE
from hooks_core.support.text import Json, compact_json
from matcha_tui.agent.extensions.agents import Profile
from matcha_tui.agent.extensions.models import full_model_name
from matcha_tui.agent.facts import Ending
from matcha_tui.agent.loop.actor import Actor
from matcha_tui.agent.loop.loop import Loop
from matcha_tui.agent.model.interface import ToolSpec, UserText
from matcha_tui.agent.model.pool import required
from matcha_tui.agent.tools.base import Effect, Tool, ToolContext
from matcha_tui.agent.tools.builtin import builtin_tools

MAX_STEPS = 50
_TOOLS = (SHELL, READ, GLOB, GREP, EDIT, WRITE)
_INSTRUCTIONS = "Use the tools to find out what the request asks, then answer by calling StructuredOutput."


class ChatHost:
    def __init__(self, main_actor: Callable[[], Actor]) -> None:
        self._main_actor = main_actor

    async def ask_model(self, prompt: str, name: str | None) -> str:
        """A name with no provider, such as Claude Code's `haiku`, means the chat's."""
        actor = self._main_actor()
        models = actor.state.models
        model = models.get(name) if name and ":" in name else required(models.current)
        reply = await model.reply(
            "Answer exactly as the message asks.", [UserText(prompt)], (), lambda _: None
        )
        actor.spend(reply.usage)
        return reply.text

    async def call_mcp(self, server: str, tool: str, arguments: Json) -> Json:
        return await self._main_actor().state.mcp.call(server, tool, arguments)

    async def run_agent(self, request: str, model: str, label: str) -> str:
        """Its calls pass the guards and the permission mode, as a sub-agent's do."""
        parent = self._main_actor()
        model = full_model_name(model, required(parent.model).name)
        profile = Profile("hook", instructions=_INSTRUCTIONS, model=model, max_turns=MAX_STEPS)
        actor = parent.spawn(profile, request, f"hook_{os.urandom(8).hex()}", label)
        state, conversation, answer = actor.state, actor.conversation, _AnswerTool()
        tools = [tool for tool in builtin_tools(state.hooks, state.shell) if tool.spec.name in _TOOLS]
        try:
            conversation.add_message(request)
            with suppress(_AnsweredError):
                await _Inquiry(actor, [*tools, answer], answer).run()
        finally:
            conversation.settle("The hook ended.")
            conversation.close()
        return answer.given or actor.last_reply


class _AnswerTool(Tool):
    effect = Effect.NONE
    spec = ToolSpec(
        "StructuredOutput",
        "Give your answer, once, at the end.",
        {
            "type": "object",
            "properties": {
                "ok": {"type": "boolean", "description": "False to object"},
                "reason": {"type": "string", "description": "What is wrong"},
                "impossible": {"type": "boolean", "description": "The request can never be met"},
            },
            "required": ["ok"],
        },
    )
    given = ""

    def input_error(self, input: Json) -> str:
        return "" if isinstance(input.get("ok"), bool) else "ok must be true or false"

    async def run(self, call: ToolCall, context: ToolContext) -> ToolResult:
        self.given = compact_json(call.input)
        return ToolResult(text="Taken.", shown="")


class _AnsweredError(Exception):
    """Ends the loop without another request."""


class _Inquiry(Loop):
    """It ends at its answer, and fires no stop hooks, which are for the chat's own work."""

    def __init__(self, actor: Actor, tools: list[Tool], answer: _AnswerTool) -> None:
        super().__init__(actor, lambda: tools)
        self._answer = answer

    async def begin_step(self) -> None:
        if self._answer.given:
            raise _AnsweredError
        await super().begin_step()

    async def try_to_stop(self) -> Ending:
        return Ending.FINISHED
