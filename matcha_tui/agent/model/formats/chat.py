"""Chat Completions, as OpenAI, OpenRouter, DeepSeek, Ollama and most other servers speak it."""

import os
from collections.abc import Sequence
from typing import ClassVar

from hooks_core.support.text import Json, compact_json
from matcha_tui.agent.model.formats.base import CACHED, UNSIGNED, Format, data_url, present
from matcha_tui.agent.model.formats.chat_stream import ChatReader
from matcha_tui.agent.model.formats.responses import account_headers, cache_key, function
from matcha_tui.agent.model.interface import RequestedCall, ToolReturn, ToolSpec, UserText
from matcha_tui.agent.model.traits import family_of
from matcha_tui.agent.model.wire.exchange import ModelRequest, OnProgress, ProviderError

_REASONING = r"\breasoning(_content|_details|_text)?\b(?![. ](effort|value))"
# What one server demands of the assistant's messages another refuses, so each is learnt from a refusal.
_QUIRKS = {
    "needs reasoning": r"reasoning_content.*(missing|must be passed)|missing.*reasoning_content",
    "takes no reasoning": (
        rf"{_REASONING}.{{0,40}}(unsupported|not (supported|permitted|allowed))"
        r"|(unknown|unsupported|unrecognized|extra).{0,80}reasoning_(content|details)"
        r"|reasoning_content is included|both content and thinking"
    ),
    "needs content": r'\bcontent\b([^"]{0,60}(null|<nil>|\bnone)|.{0,40}(must be a|valid) string)',
    "needs signatures": r"missing a.{0,3}thought.signature",
}


class ChatFormat(Format):
    history_field = "messages"
    reader = ChatReader
    optional: ClassVar = {"stream_options": "stream_options|include_usage"}
    _quirks: frozenset[str] = frozenset()

    @property
    def images_in_results(self) -> bool:
        return False

    @property
    def _marks_cache(self) -> bool:
        is_routed = self.setup.prefix == "openrouter" or "openrouter.ai" in self.setup.url
        return is_routed and family_of(self.setup.model) == "claude"

    def path(self) -> str:
        is_bare_ollama = self.setup.prefix == "ollama" and self.setup.address.count("/") == 2
        return "/v1/chat/completions" if is_bare_ollama else "/chat/completions"

    def headers(self) -> dict[str, str]:
        if self.setup.prefix == "openrouter":
            url, title = (os.environ.get(f"OPENROUTER_APP_{name}") for name in ("URL", "TITLE"))
            return super().headers() | present(**{"HTTP-Referer": url, "X-Title": title})
        return super().headers() | (account_headers() if self.setup.prefix == "openai-chat" else {})

    def fields(self, request: ModelRequest) -> Json:
        setup, effort = self.setup, request.effort
        body: Json = {"model": setup.model, "stream": True, "stream_options": {"include_usage": True}}
        if setup.prefix == "openrouter":
            return body | present(reasoning=effort and {"effort": effort, "enabled": True})
        is_openai = setup.prefix == "openai-chat" and not setup.provider.url
        return body | present(reasoning_effort=effort, prompt_cache_key=is_openai and cache_key(request))

    def tools(self, tools: Sequence[ToolSpec]) -> list[Json]:
        return [{"type": "function", "function": function(tool)} for tool in tools]

    def opening(self, instructions: str) -> list[Json]:
        content = self._content(UserText(instructions), cached=True)
        return [{"role": "system", "content": content}] if instructions else []

    def user_turn(self, results: list[ToolReturn], texts: list[UserText], *, is_last: bool) -> list[Json]:
        said: list[ToolReturn | UserText] = [*results, *texts]
        roles = [{"role": "tool", "tool_call_id": r.call_id} for r in results] + [{"role": "user"}] * len(
            texts
        )
        return [
            {**role, "content": self._content(message, cached=is_last and message is said[-1])}
            for role, message in zip(roles, said, strict=True)
        ]

    def _content(self, message: UserText | ToolReturn, *, cached: bool) -> str | list[Json]:
        if not (message.images or self._marks_cache):
            return message.text
        parts: list[Json] = [{"type": "text", "text": message.text}]
        parts += [{"type": "image_url", "image_url": {"url": data_url(image)}} for image in message.images]
        if cached and self._marks_cache:
            parts[-1] |= CACHED
        return parts

    def model_turn(self, items: list[Json]) -> list[Json]:
        [message], calls = items, self.calls_in(items)
        if "reasoning_details" in message:  # they hold the same words, with their signatures
            message.pop("reasoning", None)
        if calls and self.setup.prefix == "deepseek":
            message.setdefault("reasoning_content", "")
        if "needs reasoning" in self._quirks:
            message["reasoning_content"] = message.get("reasoning_content") or " "
        if "takes no reasoning" in self._quirks:
            message = {key: value for key, value in message.items() if not key.startswith("reasoning")}
        if "needs content" in self._quirks:
            message["content"] = message["content"] or ""
        if calls and "needs signatures" in self._quirks:
            calls[0].setdefault("extra_content", {"google": {"thought_signature": UNSIGNED}})
        return [message]

    def plain_items(self, text: str, calls: Sequence[RequestedCall]) -> list[Json]:
        tool_calls = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": compact_json(call.arguments)},
            }
            for call in calls
        ]
        return [{"role": "assistant", "content": text or None, **present(tool_calls=tool_calls)}]

    def calls_in(self, items: list[Json]) -> list[Json]:
        return list(items[0].get("tool_calls", ()))

    def function_of(self, call: Json) -> Json:
        function: Json = call["function"]
        return function

    def remove_call(self, items: list[Json], call: Json) -> None:
        super().remove_call(items[0]["tool_calls"], call)

    def adapt(self, error: ProviderError, on_progress: OnProgress) -> bool:
        new = {quirk for quirk, words in _QUIRKS.items() if error.says(words)} - self._quirks
        self._quirks |= new
        return bool(new)


FORMAT = ChatFormat
