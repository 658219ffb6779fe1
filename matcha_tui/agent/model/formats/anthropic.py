"""Anthropic's Messages API. Items are content blocks."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from hooks_core.support.text import Json
from matcha_tui.agent.model.formats.base import (
    CACHED,
    THINKING_BUDGETS,
    Format,
    StreamReader,
    count,
    each_call,
)
from matcha_tui.agent.model.interface import Progress, RequestedCall, ToolReturn, ToolSpec, UserText
from matcha_tui.agent.model.providers import ANTHROPIC_TOKEN
from matcha_tui.agent.model.wire.exchange import ModelRequest, OnProgress, ProviderError, Tokens, finish_of

_BINDING_BETA = "thinking-binding-controls-2026-08-01"
_ROOM_FOR_THE_ANSWER = 4_096
_LEAST_OUTPUT = 2_048
_OUTPUT_LIMIT = r"max(imum)?[ _](\w+[ _])?tokens(?!.{0,30}budget)"
_INPUT_SIZE = (
    r"(\d+)(?: \+ \d| input tokens| in the (?:messages|prompt)| of text input| tokens from the input)"
)


class AnthropicReader(StreamReader):
    def __init__(self, on_progress: OnProgress) -> None:
        super().__init__(on_progress)
        self._blocks: list[Json] = []
        self._open: dict[object, Json] = {}
        self._usage: Json = {}

    def read(self, event: Json) -> None:
        match event.get("type"):
            case "content_block_delta":
                if (index := event.get("index")) not in self._open and "text" in event["delta"]:
                    self._open[index] = self._start({"type": "text", "text": ""})
                self._delta(self._open[index], event["delta"])
            case "content_block_start":
                self._open[event.get("index")] = self._start(event["content_block"])
            case "message_start":
                self.model = event["message"].get("model") or ""
                self._count(event["message"].get("usage"))
            case "message_delta":
                self.reason = (event.get("delta") or {}).get("stop_reason") or self.reason
                self._count(event.get("usage"))
            case "message_stop":
                self.finish, self.is_over = finish_of(self.reason), True
            case "message":  # from a server that does not stream
                self.read({"type": "message_start", "message": event})
                for block in event["content"]:
                    self._start(block)
                self.reason = event.get("stop_reason") or ""
                self.read({"type": "message_stop"})

    def done(self) -> None:
        super().done()
        if self.reason:  # a gateway's stand-in for `message_stop`
            self.finish = finish_of(self.reason)

    def _start(self, block: Json) -> Json:
        self._keep(self._blocks, block)
        if block["type"] == "thinking":
            self._break_paragraph("reasoning")
        self._show("reasoning", block.get("thinking"))
        self._show("text", block.get("text"))
        return block

    def _delta(self, block: Json, delta: Json) -> None:
        for key in ("text", "thinking", "signature", "partial_json"):
            self._append(block, key, delta.get(key))
        self._show("text", delta.get("text"))
        self._show("reasoning", delta.get("thinking"))

    def _count(self, usage: Json | None) -> None:
        self._usage |= {key: value for key, value in (usage or {}).items() if value}
        fresh, output, read, written = (
            count(self._usage, f"{kind}_tokens")
            for kind in ("input", "output", "cache_read_input", "cache_creation_input")
        )
        self.tokens = Tokens(fresh + read + written, output, read, written)

    def items(self) -> list[Json]:
        self._join_all()
        for block in self._blocks:
            if block["type"] == "tool_use" or "partial_json" in block:
                block["input"] = block.pop("partial_json", "") or block.get("input") or ""
        return [each for block in self._blocks for each in each_call(block, "input")]


class AnthropicFormat(Format):
    history_field = "messages"
    reader = AnthropicReader
    optional: ClassVar = {
        "thinking.display": r"\bdisplay\b",
        "thinking": r"\badaptive\b|\Wthinking\W+extra inputs",
    }
    arguments_field = "input"
    arguments_as_text = False
    _cached: Json = CACHED
    _drops_unbound = False
    """The server has found thinking that follows a start other than the one that it was made with."""

    def path(self) -> str:
        return "/messages" if self.setup.address.endswith("/v1") else "/v1/messages"

    def headers(self) -> dict[str, str]:
        setup, token = self.setup, os.environ.get(ANTHROPIC_TOKEN, "").strip()
        headers = {"anthropic-version": "2023-06-01"}
        if setup.key and setup.provider.key_name != ANTHROPIC_TOKEN:
            headers["x-api-key"] = setup.key
        if token or (setup.key and setup.provider.url):  # gateways differ in which of the two they read
            headers["authorization"] = f"Bearer {token or setup.key}"
        for line in os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines():
            name, colon, value = line.partition(":")
            if colon:
                headers[name.strip().lower()] = value.strip()
        if self._drops_unbound:
            headers["anthropic-beta"] = ",".join(filter(None, [headers.get("anthropic-beta"), _BINDING_BETA]))
        return headers

    def fields(self, request: ModelRequest) -> Json:
        traits, effort = self.traits, request.effort
        body: Json = {"model": self.setup.model, "max_tokens": traits.output, "stream": True}
        if request.instructions:
            body["system"] = [{"type": "text", "text": request.instructions, **self._cached}]
        if effort and traits.effort_as != "level":
            budget = min(
                THINKING_BUDGETS[effort], max(traits.output - _ROOM_FOR_THE_ANSWER, traits.output // 2)
            )
            body["thinking"] = {"type": "enabled", "budget_tokens": budget, "display": "summarized"}
        elif effort or traits.thinks or self._drops_unbound:
            body["thinking"] = {"type": "adaptive", "display": "summarized"}
        if effort and traits.effort_as != "budget":
            is_too_high = traits.effort_as == "both" and effort in ("xhigh", "max")
            body["output_config"] = {"effort": "high" if is_too_high else effort}
        if self._drops_unbound:
            body["thinking"]["block_binding"] = {"prefix_mismatch_behavior": "drop_block"}
        return body

    def tools(self, tools: Sequence[ToolSpec]) -> list[Json]:
        return [{"name": t.name, "description": t.description, "input_schema": t.parameters} for t in tools]

    def user_turn(self, results: list[ToolReturn], texts: list[UserText], *, is_last: bool) -> list[Json]:
        blocks: list[Json] = [
            {"type": "tool_result", "tool_use_id": r.call_id, "content": _blocks(r), "is_error": r.failed}
            for r in results
        ]
        blocks += [block for message in texts for block in _blocks(message)]
        if is_last:
            blocks[-1] |= self._cached
        return [{"role": "user", "content": blocks}]

    def model_turn(self, items: list[Json]) -> list[Json]:
        blocks = [block for block in items if block["type"] != "text" or block["text"].strip()]
        return [{"role": "assistant", "content": blocks}]

    def plain_items(self, text: str, calls: Sequence[RequestedCall]) -> list[Json]:
        uses = [{"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments} for c in calls]
        return [{"type": "text", "text": text}, *uses]

    def calls_in(self, items: list[Json]) -> list[Json]:
        return [block for block in items if block["type"] == "tool_use"]

    def make_room(self, error: ProviderError, window: int) -> bool:
        """Many servers count the longest reply against the window. A chat that is nearly full is left so."""
        found = re.search(_INPUT_SIZE, error.text)
        output = max(window // 5, _LEAST_OUTPUT)
        if not (found and int(found[1]) + output <= window and output < self.traits.output):
            return False
        self.traits = replace(self.traits, output=output)
        return True

    def adapt(self, error: ProviderError, on_progress: OnProgress) -> bool:
        numbers = map(
            int, re.findall(r"(?<![\w.-])\d{4,6}\b", error.text) if error.says(_OUTPUT_LIMIT) else ()
        )
        if lower := [number for number in numbers if _LEAST_OUTPUT <= number < self.traits.output]:
            self.traits = replace(self.traits, output=max(lower))
        elif self.traits.effort_as != "level" and error.says(r"use\W+thinking.type.adaptive"):
            self.traits = replace(self.traits, effort_as="level")
        elif self._cached and error.says(r"cache_control|prompt caching"):
            self._cached = {}
            text = (
                f"{self.setup.name} goes without cache markers, which its server refused. It may cost more."
            )
            on_progress(Progress("notice", text))
        elif not self._drops_unbound and error.says("bound to a different conversation"):
            self._drops_unbound = True
        else:
            return False
        return True


def _blocks(message: UserText | ToolReturn) -> list[Json]:
    images = [
        {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.data}}
        for image in message.images
    ]
    return [{"type": "text", "text": message.text}, *images]


FORMAT = AnthropicFormat
