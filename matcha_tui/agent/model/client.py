"""One streamed request through pydantic-ai."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import DeprecatedModelWarning, ModelHTTPError, UnsupportedSettingWarning
from pydantic_ai.messages import (
    InstructionPart,
    ModelResponse,
    ModelResponseStreamEvent,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
    ThinkingPart,
    ThinkingPartDelta,
)
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from hooks_core.support.text import encodable
from matcha_tui.agent.model.environment import Setup
from matcha_tui.agent.model.failures import check_ending, explain
from matcha_tui.agent.model.history import Histories
from matcha_tui.agent.model.interface import Message, Progress, Reply, ToolSpec
from matcha_tui.agent.model.replies import to_reply
from matcha_tui.agent.model.transport import http_client, make_model

# These are advice to programmers, and would land in the middle of the user's output.
for _category in (DeprecatedModelWarning, UnsupportedSettingWarning):
    warnings.simplefilter("ignore", _category)


class Client:
    def __init__(self, setup: Setup) -> None:
        self._name = setup.name
        self._http = http_client(setup)
        self._model = make_model(setup, self._http)
        self.context_window = setup.context_window or self._model.context_window
        self._settings = ModelSettings(cache=True, thinking_summary=True)
        self._definitions: dict[str, tuple[ToolSpec, ToolDefinition]] = {}
        self._unpriced: set[str | None] = set()
        self._schema_adapter = None
        sdk: Any = getattr(self._model.provider, "client", None)
        if on_openai_sdk := type(sdk).__name__.endswith("OpenAI"):
            from matcha_tui.agent.model.openai_tuning import tuned

            self._schema_adapter = self._model.profile.get("json_schema_transformer")
            self._model = tuned(self._model, sdk)
        # OpenAI's formats have no flag for a failed call; the library would wrap its output in JSON.
        self._histories = Histories(flag_failures=not on_openai_sdk)

    async def stream(
        self,
        instructions: str,
        history: Sequence[Message],
        tools: Sequence[ToolSpec],
        on_progress: Callable[[Progress], None],
    ) -> Reply:
        url = self._model.base_url or ""
        try:
            async with model_request_stream(
                self._model,
                self._histories.convert(history),
                model_settings=self._settings,
                model_request_parameters=ModelRequestParameters(
                    function_tools=[self._definition(tool) for tool in tools],
                    instruction_parts=[InstructionPart(encodable(instructions))] if instructions else None,
                ),
                instrument=False,
            ) as stream:
                async for event in stream:
                    if (progress := _progress(event)) and progress.text:
                        on_progress(progress)
        except Exception as error:
            if _refuses_summaries(error) and self._settings.pop("thinking_summary", False):
                return await self.stream(instructions, history, tools, on_progress)
            raise explain(error, self._name, url) from error
        response = stream.get()
        check_ending(response, url)
        return to_reply(response, self._cost(response))

    def _definition(self, tool: ToolSpec) -> ToolDefinition:
        if (known := self._definitions.get(tool.name)) is None or known[0] != tool:
            adapter, schema = self._schema_adapter, tool.parameters
            schema = adapter(schema, strict=False).walk() if adapter else schema
            definition = ToolDefinition(
                name=tool.name, description=tool.description, parameters_json_schema=schema, strict=False
            )
            known = self._definitions[tool.name] = tool, definition
        return known[1]

    def _cost(self, response: ModelResponse) -> float | None:
        try:
            return None if response.model_name in self._unpriced else float(response.cost().total_price)
        except LookupError:  # searching the whole price list again would slow every step
            self._unpriced.add(response.model_name)
        except ValueError:  # the server reported no usage
            pass
        return None

    async def aclose(self) -> None:
        await self._http.aclose()


def _refuses_summaries(error: Exception) -> bool:
    """OpenAI shows reasoning only to verified organisations, and refuses others who ask."""
    return (
        isinstance(error, ModelHTTPError) and error.status_code == 400 and "reasoning.summary" in str(error)
    )


def _progress(event: ModelResponseStreamEvent) -> Progress | None:
    if isinstance(event, PartDeltaEvent) and isinstance(event.delta, TextPartDelta | ThinkingPartDelta):
        kind, text = event.delta.part_delta_kind, event.delta.content_delta or ""
    elif isinstance(event, PartStartEvent) and isinstance(event.part, TextPart | ThinkingPart):
        kind, text = event.part.part_kind, event.part.content
    else:
        return None
    return Progress("text" if kind == "text" else "reasoning", encodable(text))
