"""Reading one command, skill or agent file. A fault costs as little of the file as it can, and is named."""

import os
import re
from dataclasses import replace
from functools import lru_cache

from hooks_core.domain.definition import Definition
from hooks_core.domain.hook import State
from hooks_core.support.documents import parse_document, read_bytes
from hooks_core.support.errors import InvalidHookError, UnreadableFileError
from hooks_core.support.front_matter import (
    decode_markdown,
    items_of,
    misplaced_front_matter,
    parse_front_matter,
    split_front_matter,
)
from hooks_core.support.places import Places
from hooks_core.support.text import Json, encodable, one_line

MAX_DESCRIPTION = 1_536
NOT_UTF8 = "Some of its bytes are not UTF-8, and are replaced. Save it as UTF-8."
_NAME = re.compile(r"[^\s/\\]{1,200}")
_TRUE, _FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
# What a file holds for people and catalogues, and no tool acts on.
_LABELS = "name version author license metadata compatibility tags category color keywords homepage".split()
_HOOKS_KEY = re.compile(r"^[\"']?hooks[\"']?\s*:", re.MULTILINE)
_KEPT_WHEN_BROKEN = re.compile(
    r"^(disable-model-invocation|user-invocable|disallowed-tools):[ \t]*(.+)$", re.MULTILINE
)
_WHY_IGNORED = {
    "permissionmode": "only the user sets the permission mode",
    "sandboxmode": "only the user sets the permission mode",
    "mcpservers": "servers belong in .mcp.json or config.toml",
    "background": "the chat waits for its sub-agents",
    "effort": "the chat's effort holds",
    "modelreasoningeffort": "the chat's effort holds",
    "isolation": "Matcha makes no worktrees",
    "memory": "Matcha keeps no memory for agents",
    "initialprompt": "give the first message on the command line",
}


def read_definition(outline: Definition, places: Places) -> Definition:
    """`outline` has what the file's place says. One that cannot be used comes back `invalid`."""
    try:
        definition = _read(outline, places)
        if not (_NAME.fullmatch(definition.name) and definition.name.isprintable()):
            raise UnreadableFileError(f'The name "{one_line(definition.name)}" must be one word. Rename it.')
    except (FileNotFoundError, UnreadableFileError) as error:
        why = str(error) if isinstance(error, UnreadableFileError) else "The file is gone."
        return replace(outline, state=State.INVALID, state_reason=encodable(why))
    return definition


def _read(outline: Definition, places: Places) -> Definition:
    path = outline.path
    real = path.resolve() if outline.scope == "project" and path.is_symlink() else path
    # Linking to a shared skill is common; linking to a key file must not hand it to the model.
    if real.suffix != path.suffix and not real.is_relative_to(places.root):
        raise UnreadableFileError("It links to another kind of file outside the project.")
    data, has_hooks = read_bytes(path), False
    if path.suffix == ".toml":
        fields = _Fields(parse_document(data, ".toml"))
        body = fields.text("developer_instructions" if outline.kind == "agent" else "prompt")
    else:
        text = decode_markdown(data)
        source, body = split_front_matter(text)
        fields = _front_matter(source, is_needed=outline.kind == "agent")
        fields.faults += filter(None, [misplaced_front_matter(text), NOT_UTF8 if "\ufffd" in text else ""])
        # Broken front matter still counts as a hook file, which keeps its last good hooks.
        has_hooks = bool(fields.get("hooks") or (fields.broke and _HOOKS_KEY.search(source)))
    model, body = fields.text("model"), body.strip()
    if has_hooks and outline.kind == "agent" and outline.plugin:
        has_hooks = False
        fields.notes.append("hooks is ignored: as in Claude Code, a plugin's agent has none of its own.")
    settings = (
        _agent_settings(outline, fields)
        if outline.kind == "agent"
        else _skill_settings(outline, fields, body)
    )
    return replace(
        outline,
        body=body,
        has_hooks=has_hooks,
        model="" if model.lower() == "inherit" else model,
        faults=tuple(fields.faults),
        ignored=fields.ignored(),
        **settings,
    )


def _front_matter(source: str, *, is_needed: bool) -> "_Fields":
    try:
        return _Fields(parse_front_matter(source))
    except UnreadableFileError as error:
        if is_needed:
            raise
        # Claude Code drops it all. What only restricts is kept here, so that a typo frees nothing.
        fields = _Fields(dict(_KEPT_WHEN_BROKEN.findall(source)))
        fields.broke = True
        fields.faults.append(f"{error} The text loads without it.")
        return fields


def _skill_settings(outline: Definition, fields: "_Fields", body: str) -> Json:
    if not (body or fields.peek("description") or fields.peek("hooks")):
        raise UnreadableFileError("It has no text.")
    if fields.text("shell").lower() == "powershell":
        fields.notes.append("shell is ignored: its shell lines run with bash.")
    first_line = next((line.strip("# \t") for line in body.split("\n", 20) if line.strip("#- \t")), "")
    about = (fields.text("description") or one_line(first_line, 100), fields.text("when_to_use"))
    prefix, _, own_name = outline.name.rpartition(":")
    named = fields.text("name") if outline.kind == "skill" else ""
    alias = f"{prefix}:{named}".removeprefix(":") if _NAME.fullmatch(named) and named != own_name else ""
    hint, agent = fields.get("argument-hint"), fields.text("agent")
    name, alias = (alias, outline.name) if alias and outline.dialect == "codex" else (outline.name, alias)
    return {
        "name": name,
        "alias": alias,
        "description": one_line(" - ".join(filter(None, about)), MAX_DESCRIPTION),
        # Unquoted, `[file]` is a list to YAML.
        "argument_hint": one_line(
            f"[{', '.join(items_of(hint))}]" if isinstance(hint, list) else str(hint or "")
        ),
        "argument_names": items_of(fields.get("arguments"), ", "),
        "for_user": fields.switch("user-invocable", True),
        "for_model": not fields.switch("disable-model-invocation", False) and _codex_lists(outline, fields),
        "paths": items_of(fields.get("paths")),
        "forks_to": (agent or "general-purpose") if fields.text("context") == "fork" else "",
        "allowed_tools": tuple(rule for rule in fields.rules("allowed-tools") if _is_rule(rule, fields)),
        "denied_tools": _tool_names(fields, "disallowed-tools"),
    }


def _codex_lists(outline: Definition, fields: "_Fields") -> bool:
    if outline.dialect != "codex" or not os.path.isfile(file := outline.path.parent / "agents/openai.yaml"):
        return True
    try:
        policy = parse_front_matter(decode_markdown(read_bytes(file))).get("policy")
    except UnreadableFileError:
        fields.faults.append("agents/openai.yaml is not valid YAML, so its policy is not read.")
        return True
    return not (isinstance(policy, dict) and policy.get("allow_implicit_invocation") is False)


def _agent_settings(outline: Definition, fields: "_Fields") -> Json:
    name = fields.text("name") or (outline.name.rpartition(":")[2] if outline.plugin else "")
    if not name:
        raise UnreadableFileError(
            " ".join(["An agent needs a `name`, and this file gives none.", *fields.faults])
        )
    if name == "main":
        raise UnreadableFileError("main is the chat's own name. Choose another.")
    name = "-".join(name.split())
    modes = [key for key in ("permissionMode", "sandbox_mode") if fields.peek(key) in ("plan", "read-only")]
    turns = fields.text("maxTurns")
    if turns and not (turns.isdecimal() and 0 < len(turns.lstrip("0")) < 10):
        raise UnreadableFileError("maxTurns must be a whole number above 0.")
    is_limited = fields.get("tools") not in (None, "")
    return {
        "name": f"{outline.plugin.name}:{name}" if outline.plugin else name,
        "description": one_line(fields.text("description").replace("\\n", " "), MAX_DESCRIPTION),
        "tools": _tool_names(fields, "tools") if is_limited else None,
        "denied_tools": _tool_names(fields, "disallowedTools"),
        "skills": items_of(fields.get("skills"), ", "),
        "max_turns": int(turns) if turns else None,
        "read_only": any([*map(fields.get, modes), fields.switch("readonly", False)]),
    }


def _tool_names(fields: "_Fields", key: str) -> tuple[str, ...]:
    """These keys give or take whole tools, as in Claude Code."""
    rules = fields.rules(key)
    if narrowed := [rule for rule in rules if "(" in rule]:
        fields.notes.append(f"{key}: {one_line(', '.join(narrowed))} counts as the whole tool.")
    names = [rule.partition("(")[0] for rule in rules]
    whole_servers = [f"{name}__*" for name in names if name.startswith("mcp__") and name.count("__") == 1]
    return (*names, *whole_servers)


def _is_rule(rule: str, fields: "_Fields") -> bool:
    from hooks_core.rules.syntax import parse_rule

    try:
        parse_rule(rule)
    except InvalidHookError as error:
        fields.faults.append(f"allowed-tools: {one_line(rule)} allows nothing. {error}")
        return False
    return True


class _Fields:
    """A file's settings by any spelling, such as `disallowedTools` and `disallowed-tools`."""

    def __init__(self, written: Json) -> None:
        self._written = {_folded(key): (key, value) for key, value in written.items()}
        self._read = set(_LABELS)
        self.broke = False
        self.faults: list[str] = []
        self.notes: list[str] = []

    def peek(self, key: str) -> object:
        return self._written.get(_folded(key), (key, None))[1]

    def get(self, key: str) -> object:
        self._read.add(_folded(key))
        return self.peek(key)

    def text(self, key: str) -> str:
        if (value := self.get(key)) is None:
            return ""
        return ", ".join(items_of(value)) if isinstance(value, list) else encodable(str(value).strip())

    def rules(self, key: str) -> tuple[str, ...]:
        value = self.get(key)
        if isinstance(value, dict):  # {Read: true}
            value = [name for name, on in value.items() if on]
        if isinstance(value, str) and value.startswith("[") and value.endswith("]"):  # not valid as YAML
            value = value[1:-1]
        return tuple(rule.strip("\"'") for rule in items_of(value, ", "))

    def switch(self, key: str, default: bool) -> bool:
        word = self.text(key).lower()
        if word in _TRUE + _FALSE:
            return word in _TRUE
        if word:  # each default is the freer choice
            self.faults.append(f"{key} must be true or false. It is taken as {str(not default).lower()}.")
        return not default if word else default

    def ignored(self) -> tuple[str, ...]:
        unread = [(folded, key) for folded, (key, _) in self._written.items() if folded not in self._read]
        lines = [
            f"{one_line(key)} is ignored: {_WHY_IGNORED.get(folded, 'Matcha has no such setting here')}."
            for folded, key in unread[:20]
        ]
        return (*self.notes, *lines)


@lru_cache(maxsize=256)
def _folded(key: str) -> str:
    return key.replace("-", "").replace("_", "").lower()
