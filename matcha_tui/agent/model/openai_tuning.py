"""What the many servers behind the OpenAI SDK need that pydantic-ai leaves off."""

from typing import Any

from openai import AsyncOpenAI
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.profiles.openai import OpenAIModelProfile

_PROFILE = OpenAIModelProfile(
    # Otherwise a stream that ends early passes for a whole reply.
    openai_chat_streaming_requires_finish_reason=True,
    # The client adapts each tool's schema once, not at every request.
    json_schema_transformer=None,
)


def tuned(model: Model[AsyncOpenAI], sdk: AsyncOpenAI) -> Model[AsyncOpenAI]:
    resource = sdk.chat.completions if isinstance(model, OpenAIChatModel) else sdk.responses
    _send_as_given(resource, ("messages", "input", "tools"))
    remake: Any = type(model)
    remade: Model[AsyncOpenAI] = remake(model.model_name, provider=model.provider, profile=_PROFILE)
    return remade


def _send_as_given(resource: Any, fields: tuple[str, ...]) -> None:
    """Pass these lists in `extra_body`. They are plain JSON, but as arguments the SDK would walk them
    against its type hints, which in a long chat takes longer than all the rest of a step."""
    create = resource.create

    async def create_directly(*, extra_body: Any = None, **arguments: Any) -> Any:
        if isinstance(items := arguments.get("input"), list):
            # OpenAI takes an item with no type for a message, but llama.cpp refuses it.
            arguments["input"] = [item if "type" in item else {"type": "message", **item} for item in items]
        # As tuples they also skip the SDK's search of the body for large media.
        lists = {field: tuple(arguments[field]) for field in fields if isinstance(arguments.get(field), list)}
        return await create(**arguments | dict.fromkeys(lists, ()), extra_body=lists | (extra_body or {}))

    resource.create = create_directly
