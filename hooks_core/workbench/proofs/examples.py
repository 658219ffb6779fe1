"""Reading the examples of a hook or a file: calls, each with what the hooks should decide."""

from collections.abc import Iterator
from contextlib import suppress

from hooks_core.domain import tools
from hooks_core.domain.call_summary import main_argument
from hooks_core.domain.events import Event, ToolCall
from hooks_core.domain.hook import OWN_DIALECT, Hook, Origin
from hooks_core.domain.verdict import Decision
from hooks_core.support.documents import read_document
from hooks_core.support.errors import HookError, UnreadableFileError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.places import Places
from hooks_core.support.text import Json, compact_json, one_line
from hooks_core.workbench.events.from_input import event_for, known_event, parse_input
from hooks_core.workbench.events.vocabulary import closest

EXPECTATIONS = (Decision.BLOCK, Decision.ASK, Decision.ALLOW, Decision.PASS)
SHAPE = '{"tool": "Bash", "input": {"command": "git push"}, "expect": "block"}'
_KEYS = ("tool", "input", "expect", "event", "name", "description")


@lazy_dataclass(frozen=True)
class Example:
    place: str
    """Where its file has it."""
    title: str
    expect: Decision = Decision.PASS
    event: Event | None = None
    """None if it has a fault."""
    fault: str = ""

    @property
    def command(self) -> str:
        """The line, if it is about a shell command."""
        call = self.event.tool if self.event else None
        return str(call.input.get("command", "")) if call and call.name == tools.SHELL else ""


def hook_examples(hook: Hook, places: Places) -> list[Example]:
    written = hook.action.get("examples") if hook.is_own else None
    place = f"{hook.entry.place}.examples".removeprefix(".")
    return list(_read(written, place, hook, places)) if hook.triggers else []


def file_examples(origin: Origin, places: Places) -> list[Example]:
    """Those at the top of an own file, which are judged against all hooks together."""
    if origin.dialect == OWN_DIALECT:
        with suppress(UnreadableFileError, OSError):  # the loader has said so
            return list(_read(read_document(origin.path).get("examples"), "examples", None, places))
    return []


def example_of(call: ToolCall, expect: Decision, places: Places) -> Json:
    """A call as an example to write. A path in the project is made relative, to hold in any clone."""
    given = dict(call.input)
    if (path := tools.target_path(call)) and path.is_relative_to(places.root):
        given[tools.TOOLS[call.name].path_argument] = str(path.relative_to(places.root))
    if call.name == tools.SHELL:
        given.pop("description", None)
    return {"tool": tools.claude_names(call)[0], "input": given, "expect": expect.value}


def _read(written: object, place: str, hook: Hook | None, places: Places) -> Iterator[Example]:
    if not isinstance(written, list | None):
        yield Example(place, "examples", fault=f"It must be a list, such as [{SHAPE}].")
        return
    for index, item in enumerate(written or ()):
        try:
            yield _example(item, f"{place}[{index}]", hook, places)
        except HookError as error:
            yield Example(f"{place}[{index}]", one_line(compact_json(item)), fault=str(error))


def _example(item: object, place: str, hook: Hook | None, places: Places) -> Example:
    if not isinstance(item, dict):
        raise HookError(f"An example must be an object, such as {SHAPE}.")
    if stray := next((key for key in item if key not in _KEYS and key[:1] not in "_$/#"), None):
        fix = f'Did you mean "{close}"?' if (close := closest(stray, _KEYS)) else f"Write it like {SHAPE}."
        raise HookError(f'An example has no key "{one_line(stray)}". {fix}')
    expect = str(item.get("expect")).strip().lower().replace("deny", "block")
    if expect not in EXPECTATIONS:
        raise HookError(f'"expect" must be one of {", ".join(EXPECTATIONS)}.')
    tool, given = item.get("tool"), item.get("input") or {}
    given = parse_input(given) if isinstance(given, str) else given
    if not (isinstance(tool, str | None) and isinstance(given, dict)):
        raise HookError(f'"tool" must be a name and "input" an object, as in {SHAPE}.')
    about = _event_of(item.get("event"), hook)
    # Paths are from the folder that the hook belongs to, wherever the test starts.
    folder = hook.origin.folder if hook else places.root
    event = event_for(about, Places(places.home, places.matcha_home, places.root, folder), tool, given)
    return Example(place, _title(event, given), Decision(expect), event)


def _event_of(written: object, hook: Hook | None) -> Hook:
    if written is None and hook is None:
        raise HookError('An example at the top of a file needs an "event", such as "PreToolUse".')
    named = hook if written is None and hook else known_event(str(written))
    if hook and named.triggers[0] is not hook.triggers[0]:
        raise HookError(f"It names {named.event}, and its hook is for {hook.event}.")
    return hook or named


def _title(event: Event, given: Json) -> str:
    about = tools.claude_names(event.tool)[0] if event.tool else event.name.value
    return f"{about} {main_argument(given, 200) if given else ''}".strip()
