"""The fields of a handler, as Matcha's own files spell them. Other dialects use parts of it."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from hooks_core.support.errors import InvalidHookError
from hooks_core.support.text import Json, encodable, one_line


def _passable(text: str) -> str:
    if "\0" in text or encodable(text) != text:
        raise ValueError("it must not hold a NUL or half of a surrogate pair")
    return text


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it must not be empty")
    return text


def _names_a_function(text: str) -> str:
    script, _, name = (part.strip() for part in text.rpartition(":"))
    if not (script.endswith(".py") and name.isidentifier()):
        raise ValueError("it must name a file and a function in it, such as guard.py:check")
    return f"{script}:{name}"


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it must be a number")
    return value


Text = Annotated[str, AfterValidator(_passable)]
Required = Annotated[Text, AfterValidator(_not_blank)]
Names = Annotated[list[Text], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Timeout = Annotated[float, Field(gt=0, le=2**31, allow_inf_nan=False), BeforeValidator(_not_a_switch)]


class Handler(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True, defer_build=True)

    name: Text = Field("", description="Unique in its scope.")
    description: Text = ""
    enabled: bool = Field(True, description="The default; the Hooks tab can switch it.")
    status_message: Text = Field("", description="Labels the hook's row in the chat.")
    timeout: Timeout | None = Field(None, description="Seconds.")
    condition: Text = Field("", alias="if", description="A rule such as Bash(git push *).")
    on_failure: Literal["continue", "ask", "block"] = Field(
        "continue", description="What a failed run means."
    )
    agents: Names | None = Field(None, description="Run only for these agents; main is the chat.")
    paths: Names | None = Field(None, description="Run only when a changed file matches one of these globs.")
    watch_only: bool = Field(False, description="Run and record, but decide nothing.")
    examples: Any = Field(None, description="Calls that `matcha hooks test` tries on it.")


class CommandHandler(Handler):
    """Runs a program with the payload on stdin."""

    type: Literal["command"] = "command"
    command: Required
    args: list[Text] | None = Field(None, description="With arguments, the command runs with no shell.")
    env: dict[Text, Text] = Field(default_factory=dict)
    is_async: bool = Field(False, alias="async", description="Run in the background and decide nothing.")


class PythonHandler(Handler):
    """Calls a function with the payload, in a process that stays up."""

    type: Literal["python"]
    function: Annotated[Text, AfterValidator(_names_a_function)] = Field(
        description="Such as guard.py:check."
    )
    env: dict[Text, Text] = Field(default_factory=dict)
    is_async: bool = Field(False, alias="async", description="Run in the background and decide nothing.")


class HttpHandler(Handler):
    """POSTs the payload; the reply is the answer."""

    type: Literal["http"]
    url: Required
    headers: dict[Text, Text] = Field(default_factory=dict)
    allowed_env_vars: Names = Field(default_factory=list, description="The variables that headers may use.")


class PromptHandler(Handler):
    """Asks a model for {ok, reason}."""

    type: Literal["prompt"]
    prompt: Required
    model: Text = ""


class AgentHandler(Handler):
    """Lets a model use tools, then asks it for {ok, reason}."""

    type: Literal["agent"]
    prompt: Required
    model: Text = ""


class McpToolHandler(Handler):
    """Calls a tool of an MCP server; its text is the answer."""

    type: Literal["mcp_tool"]
    server: Required
    tool: Required
    input: Json = Field(
        default_factory=dict, description="${tool_input.file_path} and its like are filled in."
    )


class BlockHandler(Handler):
    """Blocks what the event is about."""

    type: Literal["block"]
    reason: Text = ""
    halt: bool = Field(False, description="End the turn too.")


class AskHandler(Handler):
    """Needs a person's approval to go on, in every permission mode."""

    type: Literal["ask"]
    reason: Text = ""


class InjectContextHandler(Handler):
    """Adds a reminder for the model."""

    type: Literal["inject_context"]
    message: Required


class NotifyHandler(Handler):
    """Sends a notification through Apprise."""

    type: Literal["notify"]
    url: Required
    message: Text = ""


HANDLERS: dict[str, type[Handler]] = {
    "command": CommandHandler,
    "python": PythonHandler,
    "http": HttpHandler,
    "prompt": PromptHandler,
    "agent": AgentHandler,
    "mcp_tool": McpToolHandler,
    "block": BlockHandler,
    "ask": AskHandler,
    "inject_context": InjectContextHandler,
    "notify": NotifyHandler,
}


def keys_of(kind: str) -> set[str]:
    """The keys that a handler of this type may have in a file."""
    return {field.alias or name for name, field in HANDLERS[kind].model_fields.items()}


def read_handler(kind: str, written: Json) -> Json:
    """The handler's checked fields, by the names that `Hook` has for them."""
    given = {key: value for key, value in written.items() if value is not None}
    try:
        return dict(HANDLERS[kind].model_validate(given | {"type": kind}))
    except ValidationError as error:
        raise InvalidHookError(describe(error)) from None


def describe(error: ValidationError) -> str:
    """Each fault as a sentence that names its key."""
    sentences = []
    for fault in error.errors()[:5]:
        key = ".".join(map(str, fault["loc"]))
        if fault["type"] == "missing":
            sentences.append(f'Add "{key}".')
        else:
            rule = fault["msg"].removeprefix("Value error, ").replace("Input should", "it must")
            sentences.append(f'"{key}" is {one_line(repr(fault["input"]), 60)}, but {rule}.')
    return " ".join(sentences)
