"""What MCP servers say about using their tools. It comes as a reminder, since a server may start late."""

from matcha_tui.agent.chat.history import reminder
from matcha_tui.agent.loop.actor import Actor


def untold_instructions(actor: Actor) -> list[str]:
    """Those that the history lacks, as it does after a compaction, of servers that the agent may use."""
    texts = [
        f"The MCP server {name} says this about using its tools:\n{text}"
        for name, text, tools in actor.state.mcp.instructions()
        if any(actor.may_use(tool.spec.name, tool.mcp) for tool in tools)
    ]
    return [text for text in texts if reminder(text) not in actor.conversation.history.messages]
