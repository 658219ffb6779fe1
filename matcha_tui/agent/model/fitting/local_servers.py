"""The faults of a local server that come with no error: calls left as text, and a chat cut to fit."""

import re
from collections.abc import Sequence
from typing import Any

from hooks_core.support.text import compact_json
from matcha_tui.agent.model.environment import WINDOW_VARIABLE, Setup
from matcha_tui.agent.model.interface import ModelError, Reply, ToolSpec
from matcha_tui.agent.model.wire.exchange import ModelRequest

ADVISED_WINDOW = 64_000
_TOO_SMALL_WINDOW = 16_000
_OLLAMA_DEFAULTS = (2_048, 4_096)
# Prose and code come to 3 or 4 characters a token, so a count under this rate has left something out.
_MOST_CHARACTERS_PER_TOKEN = 7
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_CALL_MARK = (
    r"<\|?(?:tool_calls?|function_calls?|tools?_use|python_tag)\w*\|?>|\[TOOL_(?:CALLS|REQUEST)\]"
    r"|<function[= ]|<invoke |<｜tool▁call|to=functions\.|<\w+:tool_call>|functools\["
)
_CALL_AS_JSON = r'(?:```\w*\s*)?\[?\s*\{[^{}]{0,80}(?:\{\s*)?"(?:name|tool|function)"\s*:\s*"([\w-]+)"'


def unparsed_call(reply: Reply, tools: Sequence[ToolSpec], setup: Setup) -> ModelError | None:
    """A reply that only quotes a call, in code marks amid prose, is an answer like any other."""
    if reply.calls or not tools:
        return None
    names, text = {tool.name for tool in tools}, reply.text.strip()
    marked = re.findall(rf"(?:{_CALL_MARK})(.{{0,200}})", _CODE.sub("", text), re.DOTALL)
    meant = [word for after in marked for word in re.findall(r"[\w-]+", after)[:8]]
    if text.endswith(("}", "]", "```")) and re.search(r'"(arguments|parameters|args|input)"\s*:', text):
        meant += re.findall(f"^{_CALL_AS_JSON}", text)
    is_call = any(re.match(r'\s*\[?\s*\{\s*"name"', after) for after in marked)
    name = next((word for word in meant if word in names), "a tool" if is_call else None)
    if name is None:
        return None
    return ModelError(
        f"{setup.name} wrote a call to {name} as text, and its server did not turn it into a tool call, so "
        "nothing ran. Start the server with tool calls on and a chat template that fits the model "
        "(llama.cpp: --jinja and --chat-template-file; vLLM: --enable-auto-tool-choice and "
        "--tool-call-parser), or pick another model with /model.",
        "invalid_request",
    )


def is_ollama(setup: Setup) -> bool:
    return setup.prefix == "ollama" or ":11434" in setup.address


def loaded_window(running: Any, model: str) -> int | None:
    """From Ollama's list of the models that it has loaded."""
    match running:
        case {"models": list(models)}:
            for entry in models:
                match entry:
                    case {"name": name, "context_length": int(tokens)} if name in (model, f"{model}:latest"):
                        return tokens or None
    return None


def small_window(window: int, setup: Setup) -> str:
    if window >= _TOO_SMALL_WINDOW:
        return ""
    return (
        f"Ollama runs {setup.model} with a context of {window:,} tokens, and silently drops the start of a "
        f"longer chat. {_fix(setup)}"
    )


def dropped_start(request: ModelRequest, counted: int, setup: Setup) -> str:
    """A warning if the server counted clearly fewer tokens than it was sent."""
    if counted < _OLLAMA_DEFAULTS[0] // 2:
        return ""
    texts = [request.instructions, *(message.text for message in request.history)]
    texts += [tool.description + compact_json(tool.parameters) for tool in request.tools]
    replies = [message for message in request.history if isinstance(message, Reply)]
    texts += [compact_json(call.arguments) for reply in replies for call in reply.calls]
    at_limit = any(0.97 * window <= counted <= window for window in _OLLAMA_DEFAULTS)
    room, size = counted * (4 if at_limit else _MOST_CHARACTERS_PER_TOKEN), sum(map(len, texts))
    if size > room:  # runs of spaces and rules take few tokens
        size = len(re.sub(r"([\W_])\1{3,}", r"\1", "".join(texts)))
    # A chat only grows, but a template may drop the reasoning of earlier turns.
    has_shrunk = any(
        counted < reply.usage.input_tokens and (reply.native or {}).get("model") == setup.model
        for reply in replies[-1:]
    ) and not any(reply.reasoning for reply in replies)
    if size <= room and not has_shrunk:
        return ""
    return (
        f"The server read only {counted:,} tokens of about {max(size // 4, counted):,}, so it has probably "
        f"dropped the start of the chat. {_fix(setup)}"
    )


def _fix(setup: Setup) -> str:
    ollama = f"OLLAMA_CONTEXT_LENGTH={ADVISED_WINDOW}"
    if is_ollama(setup):
        return f"Start Ollama with {ollama}, or raise the context length in its app's settings."
    return f"Give the server a larger context (for Ollama, {ollama}), and set {WINDOW_VARIABLE} to its size."
