"""One streamed request through pydantic-ai."""

import asyncio
import inspect
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

from pydantic_ai import exceptions as errors
from pydantic_ai import messages
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.providers import Provider, infer_provider_class
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from hooks_core.support.masking import mask_url, redact
from hooks_core.support.text import Json, encodable
from matcha_tui.agent.model.environment import Setup
from matcha_tui.agent.model.interface import ModelError, Progress, Reply, ToolReturn, UserText
from matcha_tui.agent.model.library.replies import to_received, to_request, to_response
from matcha_tui.agent.model.providers import PROVIDERS, provider_of
from matcha_tui.agent.model.traits import traits_of
from matcha_tui.agent.model.wire import failures
from matcha_tui.agent.model.wire.exchange import ModelRequest, OnProgress, ProviderError, Received
from matcha_tui.agent.model.wire.transport import http_client
from matcha_tui.agent.model.wire.turns import BRIDGE, CallIds, Histories, in_strict_order, stricter, wire_name

# These are advice to programmers, and would land in the middle of the user's output.
for _category in (errors.DeprecatedModelWarning, errors.UnsupportedSettingWarning):
    warnings.simplefilter("ignore", _category)


class LibraryClient:
    def __init__(self, setup: Setup) -> None:
        self._http = http_client(setup)
        self._key = setup.key
        self._model = self._make_model(setup.name)
        self.setup, self._traits = replace(setup, url=self._model.base_url or ""), traits_of(setup.model)
        self._histories = Histories(self._model_turn, self._user_turn)
        self._settings: Json = {"cache": True, "thinking_summary": True}
        self._is_on_openai_sdk = type(getattr(self._model.provider, "client", None)).__name__.endswith(
            "OpenAI"
        )
        if "Responses" in type(self._model).__name__:
            self._settings["openai_store"] = False

    def _make_model(self, name: str) -> Model[Any]:
        try:
            return infer_model(name, self._provider)
        except ImportError as error:
            message = f"{name} needs a package that is not installed beside Matcha. {error}"
            raise ModelError(message, "model_not_found") from error
        except errors.UserError as error:
            # After its first sentence the library turns to programmers.
            advice = str(error).partition(" or pass it ")[0].partition(" To try ")[0].rstrip(".")
            raise ModelError(f"Cannot use {name}. {redact(advice)}.", "authentication_failed") from error

    def _provider(self, prefix: str) -> Provider[Any]:
        stored: Json = {"api_key": self._key} if provider_of(prefix).key_is_stored else {}
        if prefix.startswith("gateway/"):
            from pydantic_ai.providers.gateway import gateway_provider

            provider = gateway_provider(prefix.removeprefix("gateway/"), **stored)
        else:
            try:
                kind = infer_provider_class(prefix)
            except ValueError:
                advice = f"Use {', '.join(PROVIDERS)}, or pick a model with /model."
                raise ModelError(f'There is no provider "{prefix}". {advice}', "model_not_found") from None
            takes_client = "http_client" in inspect.signature(kind).parameters
            provider = kind(**{"http_client": self._http} if takes_client else {}, **stored)
        if hasattr(provider.client, "max_retries"):
            provider.client.max_retries = 0  # Matcha retries, where the user can see it
        return provider

    async def stream(self, request: ModelRequest, on_progress: OnProgress) -> Received:
        if self._key != (key := self.setup.key):  # the user has entered another
            self._key = key
            self._model = self._make_model(self.setup.name)
        tools = [
            ToolDefinition(
                name=t.name, description=t.description, parameters_json_schema=t.parameters, strict=False
            )
            for t in request.tools
        ]
        instructions = [messages.InstructionPart(encodable(request.instructions))]
        settings = self._settings | ({"thinking": request.effort} if request.effort else {})
        loop, silence = asyncio.get_running_loop(), self.setup.silence_seconds
        try:
            async with (
                asyncio.timeout(silence) as limit,
                model_request_stream(
                    self._model,
                    self._histories.convert(request.history),
                    model_settings=cast(ModelSettings, settings),
                    model_request_parameters=ModelRequestParameters(
                        function_tools=tools, instruction_parts=instructions if request.instructions else None
                    ),
                    instrument=False,
                ) as stream,
            ):
                async for event in stream:
                    limit.reschedule(loop.time() + silence)
                    if (progress := _progress(event)) and progress.text:
                        on_progress(progress)
        except Exception as error:
            raise self._explain(error) from error
        return to_received(stream.get())

    def _explain(self, error: Exception) -> Exception:
        match error:
            case TimeoutError():
                return failures.stalled(self.setup)
            case errors.ModelConnectionError():
                return failures.of_connection(error, self.setup)
            case errors.ModelHTTPError():
                return ProviderError(
                    error.status_code, error.body or "", error.headers, in_stream=error.in_stream
                )
            case errors.ModelRequestRejectedError():
                return ProviderError(400, error.message)
            case errors.ModelAPIError() if error.in_stream:
                return ProviderError(0, error.body or error.message, in_stream=True)
            case errors.ModelAPIError() | errors.UnexpectedModelBehavior():
                return failures.unusable(error.message, self.setup)
            case errors.UserError() if "image" in str(error).lower():
                return ProviderError(400, str(error))
        return ModelError(f"The request to {self.setup.name} failed ({mask_url(redact(str(error)))}).")

    def _model_turn(self, reply: Reply, ids: CallIds) -> list[messages.ModelMessage]:
        response = to_response(reply)
        is_own = response.provider_name == self._model.system
        for part, call in zip(response.tool_calls, reply.calls, strict=True):
            received = part.tool_call_id if is_own else None
            part.tool_call_id = ids.assign(call.id, received, short=self._traits.short_ids)
            part.tool_name = wire_name(call.name)
        return [response]

    def _user_turn(
        self, results: list[ToolReturn], texts: list[UserText], is_last: bool
    ) -> list[messages.ModelMessage]:
        if self._is_on_openai_sdk:  # its formats have no flag for failure; the library would wrap the output
            results = [replace(result, failed=False) for result in results]
        if self._traits.strict_roles:
            results, texts = in_strict_order(results, texts)
            if results and texts:
                bridge = messages.ModelResponse([messages.TextPart(BRIDGE)])
                return [to_request(results), bridge, to_request(texts)]
        return [to_request([*results, *texts])]

    def make_room(self, error: ProviderError, window: int) -> bool:
        return False

    def adapt(self, error: ProviderError, request: ModelRequest, on_progress: OnProgress) -> bool:
        traits, self._traits = self._traits, stricter(self._traits, error)
        if self._traits != traits:
            self._histories.forget()
            return True
        # OpenAI shows reasoning only to verified organisations, and refuses others who ask.
        return error.says(r"reasoning\.summary") and bool(self._settings.pop("thinking_summary", False))

    def way_back(self) -> Callable[[], None]:
        kept = self._traits, dict(self._settings)

        def restore() -> None:
            self._traits, self._settings = kept
            self._histories.forget()

        return restore

    async def get(self, path: str) -> Any:
        return None

    async def aclose(self) -> None:
        await self._http.aclose()


def _progress(event: messages.ModelResponseStreamEvent) -> Progress | None:
    match event:
        case messages.PartDeltaEvent(delta=messages.TextPartDelta() | messages.ThinkingPartDelta() as delta):
            kind, text = delta.part_delta_kind, delta.content_delta or ""
        case messages.PartStartEvent(part=messages.TextPart() | messages.ThinkingPart() as part):
            kind, text = part.part_kind, part.content
        case _:
            return None
    return Progress("text" if kind == "text" else "reasoning", encodable(text))
