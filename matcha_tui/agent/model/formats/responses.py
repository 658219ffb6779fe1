"""OpenAI's Responses API. Items are the response's output items."""

import hashlib
import os
from collections.abc import Sequence
from typing import ClassVar

from hooks_core.support.text import Json, compact_json
from matcha_tui.agent.model.formats.base import Format, StreamReader, count, data_url, each_call, present
from matcha_tui.agent.model.interface import RequestedCall, ToolReturn, ToolSpec, UserText
from matcha_tui.agent.model.wire.exchange import ModelRequest, OnProgress, ProviderError, Tokens, finish_of


class ResponsesReader(StreamReader):
    def __init__(self, on_progress: OnProgress) -> None:
        super().__init__(on_progress)
        self._done: list[Json] = []
        self._open: dict[object, Json] = {}
        self._displaced: list[Json] = []
        """Calls that were open when another took their index."""

    def read(self, event: Json) -> None:
        begun = self._open.get(index := event.get("output_index"))
        match str(event.get("type")).removeprefix("response."):
            case "output_text.delta" | "refusal.delta":
                self._show("text", event.get("delta"))
            case "reasoning_summary_text.delta" | "reasoning_text.delta" | "reasoning.delta":
                self._show("reasoning", event.get("delta"))
            case "reasoning_summary_part.added":
                self._break_paragraph("reasoning")
            case "function_call_arguments.delta" if begun:
                self._append(begun, "arguments", event.get("delta"))
            case "function_call_arguments.done" if begun:
                begun["arguments"] = self._joined(begun, "arguments") or event.get("arguments")
            case "output_item.added" if event["item"].get("type") == "function_call":
                self._displaced += [begun] if begun else []
                self._open[index] = event["item"]
            case "output_item.added" if event["item"].get("type") == "message":
                self._break_paragraph("text")
            case "output_item.done":
                item = self._keep(self._done, event["item"])
                if begun and item.get("type") == "function_call":
                    item["arguments"] = item.get("arguments") or self._joined(begun, "arguments")
                    del self._open[index]
            case "completed" | "incomplete" | "failed" | "done" as ending:
                self._end({"status": ending} | present(**event["response"]))
            case _ if event.get("object") == "response":  # from a server that does not stream
                self._end(event)

    def _end(self, response: Json) -> None:
        if response.get("error"):
            raise ProviderError(0, response["error"], in_stream=True)
        self._join_all()
        ended = [item.get("call_id") for item in _calls_in(self._done)]
        unended = [*self._displaced, *self._open.values()]
        streamed = self._done + [call for call in unended if call.get("call_id", "") not in ended]
        # The closing event repeats the items, except on servers that leave some or all of them out.
        fullest = max(response.get("output") or [], streamed, key=_fullness)
        self._done = [each for item in fullest for each in each_call(item, "arguments")]
        status, usage = response.get("status"), response.get("usage")
        self.reason = (response.get("incomplete_details") or {}).get("reason") or status or ""
        self.finish = finish_of(self.reason, finish_of(status))
        self.is_over, self.model = True, response.get("model") or ""
        if any(part.get("refusal") for part in self._parts("message")):
            self.finish = "filtered"
        self.tokens = Tokens(
            count(usage, "input_tokens"),
            count(usage, "output_tokens"),
            count(usage, "input_tokens_details", "cached_tokens"),
            count(usage, "input_tokens_details", "cache_write_tokens"),
        )

    def _parts(self, kind: str, field: str = "content") -> list[Json]:
        return [part for item in self._done if item.get("type") == kind for part in item.get(field) or ()]

    def items(self) -> list[Json]:
        written = [part.get("text") or "" for part in self._parts("message")]
        if not self.shown("reasoning"):
            thoughts = self._parts("reasoning", "summary") or self._parts("reasoning")
            self._show("reasoning", "\n\n".join(part.get("text") or "" for part in thoughts))
        if not self.shown("text"):
            self._show("text", "\n\n".join(filter(None, written)))
        elif not any(written):
            return [*_message(self.shown("text")), *(i for i in self._done if i.get("type") != "message")]
        return self._done


class ResponsesFormat(Format):
    history_field = "input"
    reader = ResponsesReader
    optional: ClassVar = {
        "reasoning.summary": r"reasoning\.summary|reasoning summar",
        "reasoning.context": r"reasoning\.context",
        "include": r"""encrypted content is not supported|["'`]include\b|reasoning\.encrypted_content""",
        "prompt_cache_key": "prompt_cache_key",
        "prompt_cache_options": "prompt_cache_options",
        "reasoning": r"(parameter|argument)\W+(supplied\W+)?reasoning(?![.\w])",
        "store": r"""["'`]store["'`]""",
    }
    id_field = "call_id"

    def path(self) -> str:
        return "/responses"

    def headers(self) -> dict[str, str]:
        return super().headers() | account_headers()

    def fields(self, request: ModelRequest) -> Json:
        traits = self.traits
        body: Json = {"model": self.setup.model, "stream": True, "store": False}
        if traits.cache_breakpoints:
            body["prompt_cache_options"] = {"mode": "implicit", "ttl": "30m"}
        elif request.instructions:
            body["instructions"] = request.instructions
        reasoning = present(
            effort=request.effort,
            summary=(request.effort or traits.thinks) and "auto",
            context=traits.keeps_reasoning and "all_turns",
        )
        return body | present(
            prompt_cache_key=cache_key(request),
            reasoning=reasoning,
            include=traits.efforts and ["reasoning.encrypted_content"],
        )

    def tools(self, tools: Sequence[ToolSpec]) -> list[Json]:
        return [{"type": "function", **function(tool), "strict": False} for tool in tools]

    def opening(self, instructions: str) -> list[Json]:
        if not (self.traits.cache_breakpoints and instructions):
            return []
        part = {"type": "input_text", "text": instructions, "prompt_cache_breakpoint": {"mode": "explicit"}}
        return [{"type": "message", "role": "system", "content": [part]}]

    def user_turn(self, results: list[ToolReturn], texts: list[UserText], *, is_last: bool) -> list[Json]:
        return [
            *({"type": "function_call_output", "call_id": r.call_id, "output": _content(r)} for r in results),
            # OpenAI takes an item with no type for a message, but llama.cpp refuses it.
            *({"type": "message", "role": "user", "content": _content(message)} for message in texts),
        ]

    def model_turn(self, items: list[Json]) -> list[Json]:
        while items[-1].get("type") == "reasoning":  # refused without the item that it led to
            items = items[:-1]
        return [_as_input(item) for item in items]

    def plain_items(self, text: str, calls: Sequence[RequestedCall]) -> list[Json]:
        return _message(text) + [
            {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": compact_json(c.arguments)}
            for c in calls
        ]

    def calls_in(self, items: list[Json]) -> list[Json]:
        return _calls_in(items)


def _calls_in(items: list[Json]) -> list[Json]:
    return [item for item in items if item.get("type") == "function_call"]


def _fullness(items: list[Json]) -> tuple[int, int, int]:
    calls = _calls_in(items)
    return sum(bool(call.get("arguments")) for call in calls), len(calls), len(items)


def function(tool: ToolSpec) -> Json:
    return {"name": tool.name, "description": tool.description, "parameters": tool.parameters}


def account_headers() -> dict[str, str]:
    names = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
    return present(**{header: os.environ.get(variable, "").strip() for header, variable in names.items()})


def cache_key(request: ModelRequest) -> str:
    """Requests that start alike go to the machine that has that start cached, after a resume too."""
    start = request.instructions + "".join(message.text[:1000] for message in request.history[:1])
    return hashlib.sha256(start.encode(errors="replace")).hexdigest()[:32]


def _as_input(item: Json) -> Json:
    """OpenAI refuses nulls, and a status on reasoning, although it may send them."""
    unwanted = "status" if item.get("type") == "reasoning" else None
    return {key: value for key, value in item.items() if value is not None and key != unwanted}


def _message(text: str) -> list[Json]:
    return [{"type": "message", "role": "assistant", "content": text}] if text else []


def _content(message: UserText | ToolReturn) -> str | list[Json]:
    images = [{"type": "input_image", "image_url": data_url(i), "detail": "auto"} for i in message.images]
    return [{"type": "input_text", "text": message.text}, *images] if images else message.text


FORMAT = ResponsesFormat
