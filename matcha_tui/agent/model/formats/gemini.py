"""Google's Gemini API. Items are the parts of a candidate's content."""

import base64
from collections.abc import Sequence
from typing import ClassVar
from urllib.parse import quote

from hooks_core.domain.parts import Image
from hooks_core.support.text import Json
from matcha_tui.agent.model.formats.base import (
    THINKING_BUDGETS,
    UNSIGNED,
    Format,
    StreamReader,
    count,
    present,
)
from matcha_tui.agent.model.interface import RequestedCall, ToolReturn, ToolSpec, UserText
from matcha_tui.agent.model.wire.exchange import ModelRequest, OnProgress, Tokens, finish_of

SIGNATURE = "thoughtSignature"
_UNSIGNED = base64.b64encode(UNSIGNED.encode()).decode()
_LARGEST_BUDGET = 24_576


class GeminiReader(StreamReader):
    def __init__(self, on_progress: OnProgress) -> None:
        super().__init__(on_progress)
        self._parts: list[Json] = []
        self._earlier_output = 0

    def read(self, event: Json) -> None:
        self.model = event.get("modelVersion") or self.model
        if count(usage := event.get("usageMetadata"), "promptTokenCount"):
            output = count(usage, "candidatesTokenCount") + count(usage, "thoughtsTokenCount")
            cached = count(usage, "cachedContentTokenCount")
            self.tokens = Tokens(count(usage, "promptTokenCount"), self._earlier_output + output, cached)
        if blocked := (event.get("promptFeedback") or {}).get("blockReason"):
            self.finish, self.reason = "filtered", blocked
        for candidate in (event.get("candidates") or ())[:1]:
            for part in (candidate.get("content") or {}).get("parts") or ():
                self._add(part)
            if (reason := candidate.get("finishReason")) not in (None, "", "FINISH_REASON_UNSPECIFIED"):
                self.finish, self.reason = (
                    finish_of(reason, "whole" if reason == "STOP" else "failed"),
                    reason,
                )
            if reason == "CONTINUATION":
                self.follow_up = present(continuationToken=candidate.get("continuationToken"))
                self._earlier_output = self.tokens.output

    def _add(self, part: Json) -> None:
        """Pieces of text are joined, but a signature stays on the very part that carried it."""
        self._show("reasoning" if part.get("thought") else "text", part.get("text"))
        last = self._parts[-1] if self._parts else {}
        if not part.keys() <= {"text", "thought"}:
            self._keep(self._parts, part)
        elif last.keys() == part.keys() and last.get("thought") == part.get("thought"):
            self._append(last, "text", part.get("text"))
        elif part.get("text"):
            self._parts.append(part)

    def items(self) -> list[Json]:
        self._join_all()
        return self._parts


class GeminiFormat(Format):
    history_field = "contents"
    reader = GeminiReader
    optional: ClassVar = {
        "generationConfig": r"thinking.?(config|level|budget)|thinking is not|include.?thoughts"
    }
    arguments_field = "args"
    arguments_as_text = False

    @property
    def images_in_results(self) -> bool:
        return self.traits.images_in_results

    def path(self) -> str:
        version = "" if self.setup.address.endswith(("/v1beta", "/v1")) else "/v1beta"
        model = quote(self.setup.model if "/" in self.setup.model else f"models/{self.setup.model}")
        return f"{version}/{model}:streamGenerateContent?alt=sse"

    def headers(self) -> dict[str, str]:
        return present(**{"x-goog-api-key": self.setup.key})

    def fields(self, request: ModelRequest) -> Json:
        body: Json = {}
        if request.instructions:
            body["systemInstruction"] = {"role": "user", "parts": [{"text": request.instructions}]}
        if (effort := request.effort) or self.traits.thinks:
            thinking: Json = {"includeThoughts": True}
            if effort and self.traits.effort_as == "level":
                thinking["thinkingLevel"] = effort.upper()
            elif effort:
                thinking["thinkingBudget"] = min(THINKING_BUDGETS[effort], _LARGEST_BUDGET)
            body["generationConfig"] = {"thinkingConfig": thinking}
        return body

    def tools(self, tools: Sequence[ToolSpec]) -> list[Json]:
        declarations = [
            {"name": t.name, "description": t.description, "parametersJsonSchema": t.parameters}
            for t in tools
        ]
        return [{"functionDeclarations": declarations}]

    def user_turn(self, results: list[ToolReturn], texts: list[UserText], *, is_last: bool) -> list[Json]:
        said = [part for each in texts for part in ({"text": each.text}, *map(_inline, each.images))]
        # The turn after calls must hold their results and nothing else.
        return [
            {"role": "user", "parts": parts} for parts in (list(map(self._result, results)), said) if parts
        ]

    def _result(self, result: ToolReturn) -> Json:
        response = {"error" if result.failed else "output": result.text}
        images = present(parts=list(map(_inline, result.images)))
        return {
            "functionResponse": {"id": result.call_id, "name": result.name, "response": response, **images}
        }

    def model_turn(self, items: list[Json]) -> list[Json]:
        if first_call := next((part for part in items if "functionCall" in part), None):
            first_call.setdefault(SIGNATURE, _UNSIGNED)
        return [{"role": "model", "parts": items}]

    def plain_items(self, text: str, calls: Sequence[RequestedCall]) -> list[Json]:
        called = [{"functionCall": {"id": c.id, "name": c.name, "args": c.arguments}} for c in calls]
        return [{"text": text}, *called] if text else [*called]

    def calls_in(self, items: list[Json]) -> list[Json]:
        return [part["functionCall"] for part in items if "functionCall" in part]

    def remove_call(self, items: list[Json], call: Json) -> None:
        items[:] = [part for part in items if part.get("functionCall") is not call]


def _inline(image: Image) -> Json:
    return {"inlineData": {"mimeType": image.media_type, "data": image.data}}


FORMAT = GeminiFormat
