"""One streamed request through pydantic-ai."""

from collections.abc import Callable, Sequence

from pydantic_ai.direct import model_request_stream
from pydantic_ai.messages import (
    InstructionPart,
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

from hooks_core.text import encodable
from matcha_tui.agent.model.environment import Setup
from matcha_tui.agent.model.failures import CutOffError, explain
from matcha_tui.agent.model.history import to_messages, to_reply
from matcha_tui.agent.model.interface import Message, Progress, Reply, ToolSpec
from matcha_tui.agent.model.transport import http_client, make_model


class Client:
    def __init__(self, setup: Setup) -> None:
        self._name = setup.name
        self._http = http_client(setup)
        self._model = make_model(setup, self._http)
        self.context_window = setup.context_window or self._model.context_window
        self._settings = ModelSettings(cache=True, max_retries=0)

    async def stream(
        self,
        instructions: str,
        history: Sequence[Message],
        tools: Sequence[ToolSpec],
        on_progress: Callable[[Progress], None],
    ) -> Reply:
        parameters = ModelRequestParameters(
            function_tools=[_definition(tool) for tool in tools],
            instruction_parts=[InstructionPart(encodable(instructions))] if instructions else None,
        )
        try:
            async with model_request_stream(
                self._model,
                to_messages(history),
                model_settings=self._settings,
                model_request_parameters=parameters,
                instrument=False,
            ) as stream:
                async for event in stream:
                    if (progress := _progress(event)) and progress.text:
                        on_progress(progress)
            if (response := stream.get()).state == "incomplete":
                raise CutOffError
        except Exception as error:
            raise explain(error, self._name, self._model.base_url or "") from error
        return to_reply(response)

    async def aclose(self) -> None:
        await self._http.aclose()


def _definition(tool: ToolSpec) -> ToolDefinition:
    return ToolDefinition(
        name=tool.name, description=tool.description, parameters_json_schema=tool.parameters, strict=False
    )


def _progress(event: ModelResponseStreamEvent) -> Progress | None:
    match event:
        case (
            PartDeltaEvent(delta=TextPartDelta(content_delta=text))
            | PartStartEvent(part=TextPart(content=text))
        ):
            return Progress("text", text)
        case (
            PartDeltaEvent(delta=ThinkingPartDelta(content_delta=str(text)))
            | PartStartEvent(part=ThinkingPart(content=text))
        ):
            return Progress("reasoning", text)
    return None
