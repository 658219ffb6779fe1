"""Reading a Chat Completions stream, which no two servers write alike."""

from typing import Any

from hooks_core.support.text import Json, compact_json
from matcha_tui.agent.model.formats.base import StreamReader, argument_objects, count, each_call
from matcha_tui.agent.model.wire.exchange import OnProgress, ProviderError, Tokens, finish_of

_REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_text")
_OPEN_TAG, _CLOSE_TAG = "<think>", "</think>"


class ChatReader(StreamReader):
    """The one item is the assistant's message."""

    def __init__(self, on_progress: OnProgress) -> None:
        super().__init__(on_progress)
        self._message: Json = {"role": "assistant", "content": None}
        self._calls: list[Json] = []
        self._at: dict[tuple[object, str], Json] = {}
        """The latest call at each index, and at each index with an id."""
        self._held: str | None = ""
        """Content that may be part of a <think> tag. None once the answer has begun."""
        self._in_tags = self._refused = False

    def read(self, event: Json) -> None:
        self.model = event.get("model") or self.model
        if usage := event.get("usage") or (event.get("x_groq") or {}).get("usage"):
            self._count(usage)
        for choice in (event.get("choices") or ())[:1]:
            if choice.get("error"):
                raise ProviderError(0, choice["error"], in_stream=True)
            # A server that does not stream sends the message whole; some that do repeat it.
            if "delta" in choice:
                self._delta(choice["delta"] or {})
            elif message := choice.get("message"):
                is_repeat = message.get("content") == self._joined(self._message, "content") != ""
                self._delta({"tool_calls": message.get("tool_calls")} if is_repeat else message)
            is_unstreamed = "delta" not in choice and event.get("object") == "chat.completion"
            reason = choice.get("finish_reason") or ("stop" if is_unstreamed else None)
            if reason not in (None, "null") and self.finish in ("cut", "whole"):
                self.reason, self.finish = str(reason), finish_of(reason)

    def done(self) -> None:
        super().done()
        if self.finish == "cut":
            self.finish = "whole"

    def _count(self, usage: Json) -> None:
        """Some servers repeat the totals in every chunk, so the last count stands."""
        cached = count(usage, "prompt_tokens_details", "cached_tokens")
        self.tokens = Tokens(
            count(usage, "prompt_tokens") or self.tokens.input,
            count(usage, "completion_tokens") or self.tokens.output,
            cached or count(usage, "prompt_cache_hit_tokens"),
            count(usage, "prompt_tokens_details", "cache_write_tokens"),
            cost if isinstance(cost := usage.get("cost"), int | float) else None,
        )

    def _delta(self, delta: Json) -> None:
        field = next((name for name in _REASONING_FIELDS if delta.get(name)), None)
        if field and isinstance(delta[field], str):
            self._reason(field, delta[field])
        for detail in delta.get("reasoning_details") or ():
            self._detail(detail, is_shown=bool(field))
        self._content(delta.get("content"))
        if refusal := delta.get("refusal"):
            self._refused = True
            self._content(refusal)
        if extra := delta.get("extra_content"):
            self._message["extra_content"] = extra
        for piece in delta.get("tool_calls") or ():
            self._call(piece)
        if not delta.get("tool_calls") and (function := delta.get("function_call")):  # the older form
            self._call({"function": function})

    def _reason(self, field: str, text: str) -> None:
        self._append(self._message, field, text)
        self._show("reasoning", text)

    def _detail(self, detail: Json, *, is_shown: bool) -> None:
        """OpenRouter's signed reasoning, which comes in pieces like the rest."""
        details, key = self._message.setdefault("reasoning_details", []), "text"
        key = "summary" if "summary" in detail else key
        last = details[-1] if details else {}
        is_same = all(last.get(name) == detail.get(name) for name in ("type", "index"))
        if details and is_same and "data" not in detail and not last.get("signature"):
            self._append(last, key, detail.get(key))
            last |= {name: value for name, value in detail.items() if value and name != key}
        else:
            self._keep(details, detail)
        if not is_shown:
            self._show("reasoning", detail.get(key))

    def _content(self, content: Any) -> None:
        if isinstance(content, list):  # Mistral's
            for part in content:
                if isinstance(part, dict) and (thinking := part.get("thinking")):
                    texts = [thinking] if isinstance(thinking, str) else [t.get("text") for t in thinking]
                    self._show("reasoning", "".join(filter(None, texts)))
                else:
                    self._content(part.get("text") if isinstance(part, dict) else part)
        elif content:
            self._append(self._message, "content", content)
            self._split_off_thinking(content)

    def _split_off_thinking(self, text: str) -> None:
        """Content that opens with <think> is reasoning up to the closing tag."""
        if self._held is None:
            return self._show("text", text)
        text = self._held + text
        if not self._in_tags and text.lstrip().startswith(_OPEN_TAG):
            self._in_tags, text = True, text.lstrip().removeprefix(_OPEN_TAG).lstrip()
        if self._in_tags:
            thought, closed, text = text.partition(_CLOSE_TAG)
            if not closed and _CLOSE_TAG.startswith(ending := thought[thought.rfind("<") :]):
                thought, text = thought.removesuffix(ending), ending
            self._show("reasoning", thought)
            self._in_tags = not closed
        if self._in_tags or _OPEN_TAG.startswith(text.lstrip()):
            self._held = text
            return None
        self._held = None
        return self._show("text", text.lstrip() if self._shown["reasoning"] else text)

    def _call(self, piece: Json) -> None:
        function = piece.get("function") or {}
        index, id, name = piece.get("index"), str(piece.get("id") or ""), function.get("name") or ""
        arguments = function.get("arguments")
        text = (
            arguments if isinstance(arguments, str) else "" if arguments is None else compact_json(arguments)
        )
        call = self._continued(index, id, name, text)
        if call is None:
            call = {"id": id, "type": "function", "function": {"name": name, "arguments": ""}}
            self._keep(self._calls, call)
        elif name and not call["function"]["name"].endswith(name):
            call["function"]["name"] += name
        call["id"] = call["id"] or id
        self._at[index, ""] = self._at[index, id] = call
        self._append(call["function"], "arguments", text)
        if extra := piece.get("extra_content"):
            call["extra_content"] = extra

    def _continued(self, index: object, id: str, name: str, text: str) -> Json | None:
        """The call that a piece belongs to; None if it starts one. Servers reuse both indexes and ids."""
        call = self._at.get((index, id)) or self._at.get((index, ""))
        if call is None:
            earlier = [each for each in self._calls if not name and id in ("", each["id"])]
            return earlier[-1] if earlier and not self._is_whole(earlier[-1]) else None
        if id and call["id"] and id != call["id"]:
            is_opening = name and (name != call["function"]["name"] or text.lstrip()[:1] in ("", "{"))
            return None if is_opening or self._is_whole(call) else call
        may_repeat = call["id"] and not id and text.lstrip().startswith("{")
        if may_repeat and text.strip() in self._arguments_of(call):
            return call  # a server that gives ids would have given a second call one
        starts_anew = name != call["function"]["name"] or text.lstrip().startswith("{")
        return None if name and starts_anew and self._is_whole(call) else call

    def _is_whole(self, call: Json) -> bool:
        return bool(self._arguments_of(call))

    def _arguments_of(self, call: Json) -> list[str]:
        return argument_objects(self._joined(call["function"], "arguments"))

    def items(self) -> list[Json]:
        self._join_all()
        if self._held and self._held.strip():
            self._show("reasoning" if self._in_tags else "text", self._held)
        if self._refused:
            self.finish = "filtered"
        calls = [
            call | {"function": function}
            for call in self._calls
            for function in each_call(call["function"], "arguments")
            if function["name"] or function["arguments"]
        ]
        return [self._message | ({"tool_calls": calls} if calls else {})]
