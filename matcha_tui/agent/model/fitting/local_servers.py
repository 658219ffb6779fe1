"""The faults of a local server that come with no error: calls left as text, and a chat cut to fit."""

import re
from collections.abc import Sequence
from typing import Any

from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.text import compact_json
from matcha_tui.agent.model.environment import WINDOW_VARIABLE, Setup
from matcha_tui.agent.model.interface import Message, ModelError, Reply, ToolSpec, UnparsedCallError, UserText
from matcha_tui.agent.model.wire.exchange import ModelRequest, Tokens

ADVISED_WINDOW = 64_000
_TOO_SMALL_WINDOW = 16_000
_OLLAMA_DEFAULTS = (2_048, 4_096)
# Prose and code come to 3 or 4 characters a token, so a count under this rate has left something out.
_MOST_CHARACTERS_PER_TOKEN = 7
_SLACK_TOKENS = 100
_CODE = lazy_pattern(r"```.*?```|~~~.*?~~~|`[^`\n]*`", re.DOTALL)
_CALL_FENCE = r"(?s)```tool_(?:code|calls?)\n(.*?)```"
_INTENT = r"(?i)\b(I will|I.ll|I am going to|I.m going to|I need to|let me|let.s)\b"
_CALL_MARK = (
    r"(?i)<\|?(?:start_)?(?:tool_?calls?|function_calls?|tools?_use|python_tag)\w*\|?>|<\|start_action\|>"
    r"|\[TOOL_(?:CALLS|REQUEST)\]|<function[= ]|<(?:\WDSML\W)?invoke |<｜tool▁call|to=functions\."
    r"|<\w+:tool_call>|functools\["
)
_ARGUMENTS = r'"(?:arguments|parameters|args|input)"\s*:'
_NAME = r'"(?:name|tool|function)"\s*:\s*"([\w-]+)"'
_OPENING = r"^(?:<tools>\s{0,80})?\[?\s{0,80}\{"
# With no mark, a call is all of the reply or its last lines: JSON, Python, or the tool's name as a tag.
# Each form is how it starts and how it ends, since one pattern for both would take cubic time.
_BARE_CALLS = (
    (
        rf'{_OPENING}[^{{}}]{{0,80}}(?:\{{\s*)?{_NAME}(?!,\s*"description")[^{{}}]{{0,200}}{_ARGUMENTS}',
        r"[\]}](?:\s*</tools>)?\Z",
    ),
    (rf"{_OPENING}\s*{_ARGUMENTS}", rf"{_NAME}\s*\}}\s*\]?\Z"),
    (r"^\[?([\w-]+)\(\w+=", r"\)\]?\Z"),
    (r'^([\w-]+)(?:\[ARGS\])? ?\{\s*"', r"\}\Z"),
    (r"^<\w+>", r"^</(\w+_\w+)>\Z"),
)


def unparsed_call(reply: Reply, tools: Sequence[ToolSpec], setup: Setup) -> ModelError | None:
    """A reply that only quotes a call, in code marks amid prose, is an answer like any other."""
    if reply.calls or not tools:
        return None
    names = {tool.name for tool in tools}
    text = _unfenced(reply.text.strip(), names)
    prose = _CODE.sub("", text)
    marked = [after[:200] for after in re.split(_CALL_MARK, prose)[1:]]
    # A sentence may speak of a mark, but no call has two words in a row before its name.
    heads = (re.split(r"(?<=[\w,.]) (?=\w)", after)[0] for after in marked)
    meant = [word for head in heads for word in re.findall(r"[\w-]+", head)[:8]]
    ending = prose.strip() or re.sub(r"^(```|~~~)\w*|(```|~~~)$", "", text).strip()
    for start, end in _BARE_CALLS if ending.endswith(("}", "]", ">", ")")) else ():
        if (last := re.findall(end, ending[-200:], re.M)) and (first := re.findall(start, ending, re.M)):
            meant += first + last
    is_call = any(re.match(r'\s*\[?\s*\{\s*"(name|arguments)"', after) for after in marked)
    name = next((word for word in meant if word in names), "a tool" if is_call else None)
    if name is None:
        return None
    return UnparsedCallError(
        f"{setup.name} wrote a call to {name} as text, and its server did not turn it into a tool call, so "
        "nothing ran. Start the server with tool calls on and a chat template that fits the model "
        "(llama.cpp: --jinja and --chat-template-file; vLLM: --enable-auto-tool-choice and "
        "--tool-call-parser), or pick another model with /model.",
        "invalid_request",
    )


def _unfenced(text: str, names: set[str]) -> str:
    """A fence quotes nothing if it is Gemma's mark of a call, or holds what the model set out to do."""
    text = re.sub(_CALL_FENCE, r"<tool_call>\1", text)
    before, _, fenced = text.removesuffix("```").rpartition("```")
    is_named = text.endswith("```") and names.intersection(re.findall(_NAME, fenced))
    if is_named and re.search(_INTENT, before[-200:]):
        return before + fenced.partition("\n")[2].strip()
    return text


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


def dropped_start(request: ModelRequest, tokens: Tokens, setup: Setup) -> str:
    """A warning if the server counted clearly fewer tokens than it was sent."""
    if (counted := tokens.input) < _OLLAMA_DEFAULTS[0] // 2:
        return ""
    history = request.history
    start = next((n for n in reversed(range(len(history))) if isinstance(history[n], Reply)), 0)
    before = 0
    if (
        history
        and isinstance(last := history[start], Reply)
        and (last.native or {}).get("model") == setup.model
    ):
        before = last.usage.input_tokens
    # A count that has grown with the chat needs no look at the rest of it. Some leave out what was cached.
    grown = counted + tokens.cache_read + tokens.cache_write - before
    if before and grown >= _size(history[start:]) // _MOST_CHARACTERS_PER_TOKEN - _SLACK_TOKENS:
        return ""
    tools = "".join(tool.description + compact_json(tool.parameters) for tool in request.tools)
    size = _size([UserText(request.instructions + tools), *history])
    at_limit = any(0.97 * window <= counted <= window for window in _OLLAMA_DEFAULTS)
    # A template may drop the reasoning of earlier turns.
    falls_short = before and not any(_has_reasoning(m) for m in history if isinstance(m, Reply))
    room = counted * 5 if at_limit else (grown + before) * _MOST_CHARACTERS_PER_TOKEN
    if size <= room and not falls_short:
        return ""
    return (
        f"The server read only {counted:,} tokens, too few for what it was sent, so it has probably dropped "
        f"the start of the chat. {_fix(setup)}"
    )


def _has_reasoning(reply: Reply) -> bool:
    """Shown, or only sealed."""
    sealed = r'(ignature|encrypted_content|reasoning_details)":|"redacted_thinking"'
    return bool(reply.reasoning or re.search(sealed, compact_json(reply.native)))


def _size(messages: Sequence[Message]) -> int:
    """In characters, but for runs of one, such as spaces and rules, which take few tokens."""
    texts = [message.text for message in messages]
    texts += [compact_json(call.arguments) for m in messages if isinstance(m, Reply) for call in m.calls]
    return len(re.sub(r"(?s)(.)\1{3,}", r"\1", "".join(texts)))


def _fix(setup: Setup) -> str:
    ollama = f"OLLAMA_CONTEXT_LENGTH={ADVISED_WINDOW}"
    if is_ollama(setup):
        return f"Start Ollama with {ollama}, or raise the context length in its app's settings."
    return f"Give the server a larger context (for Ollama, {ollama}), and set {WINDOW_VARIABLE} to its size."
