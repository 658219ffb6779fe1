"""Chat Completions, as OpenAI, OpenRouter, DeepSeek, Ollama and most other servers speak it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from hooks_core.support.text import Json, compact_json
from matcha_tui.agent.model.formats.anthropic import CACHED
from matcha_tui.agent.model.formats.base import Format, data_url, images_after, present
from matcha_tui.agent.model.formats.chat_stream import ChatReader
from matcha_tui.agent.model.formats.responses import account_headers, cache_key, function
from matcha_tui.agent.model.interface import RequestedCall, ToolReturn, ToolSpec, UserText
from matcha_tui.agent.model.traits import family_of
from matcha_tui.agent.model.wire.exchange import ModelRequest, ProviderError
from matcha_tui.agent.model.wire.turns import BRIDGE, REFUSED_ROLES, in_strict_order


class ChatFormat(Format):
    history_field = "messages"
    reader = ChatReader
    optional: ClassVar = {
        "stream_options": "stream_options|include_usage",
        "reasoning_effort": "reasoning.effort|does not support thinking",
    }
    _demands_reasoning = False

    @property
    def _marks_cache(self) -> bool:
        return self.setup.prefix == "openrouter" and family_of(self.setup.model) == "claude"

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
        content = self._content(UserText(instructions), cached=self._marks_cache)
        return [{"role": "system", "content": content}] if instructions else []

    def user_turn(self, results: list[ToolReturn], texts: list[UserText], *, is_last: bool) -> list[Json]:
        texts = [*images_after(results), *texts]
        results = [replace(result, images=()) if result.images else result for result in results]
        if self.traits.strict_roles:
            results, texts = in_strict_order(results, texts)
        messages: list[Json] = []
        said: list[ToolReturn | UserText] = [*results, *texts]
        for message in said:
            cached = is_last and message is said[-1] and self._marks_cache
            content = self._content(message, cached=cached)
            if isinstance(message, ToolReturn):
                messages.append({"role": "tool", "tool_call_id": message.call_id, "content": content})
                continue
            if results and self.traits.strict_roles:
                messages.append({"role": "assistant", "content": BRIDGE})
            messages.append({"role": "user", "content": content})
        return messages

    def _content(self, message: UserText | ToolReturn, *, cached: bool) -> str | list[Json]:
        if not (message.images or self._marks_cache):
            return message.text
        parts: list[Json] = [{"type": "text", "text": message.text}]
        parts += [{"type": "image_url", "image_url": {"url": data_url(image)}} for image in message.images]
        if cached:
            parts[-1] |= CACHED
        return parts

    def model_turn(self, items: list[Json]) -> list[Json]:
        [message] = items
        if "reasoning_details" in message:  # they hold the same words, with their signatures
            message.pop("reasoning", None)
        if "tool_calls" in message and (self.setup.prefix == "deepseek" or self._demands_reasoning):
            message.setdefault("reasoning_content", "")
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

    def adapt(self, error: ProviderError) -> bool:
        if not self.traits.strict_roles and error.says(REFUSED_ROLES):
            self.traits = replace(self.traits, strict_roles=True)
        elif not self.traits.short_ids and error.says(r"call id.*(length (of )?9|9 char)"):
            self.traits = replace(self.traits, short_ids=True)
        elif not self._demands_reasoning and error.says(
            r"reasoning_content.*(missing|must)|missing.*reasoning_"
        ):
            self._demands_reasoning = True
        else:
            return False
        return True


FORMAT = ChatFormat
