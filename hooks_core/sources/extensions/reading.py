"""Reading one command, skill or agent file. A fault costs as little of the file as it can, and is named."""

import os
import re
from dataclasses import replace
from functools import lru_cache

from hooks_core.domain.definition import EFFORTS, Definition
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
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.places import Places
from hooks_core.support.text import Json, encodable, one_line

MAX_DESCRIPTION = 1_536
NOT_UTF8 = "Some of its bytes are not UTF-8, and are replaced. Save it as UTF-8."
_NAME = lazy_pattern(r"[^\s/\\]{1,200}")
_TRUE, _FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
# What a file holds for people and catalogues, and no tool acts on.
_LABELS = "name version author license metadata compatibility tags category color keywords homepage".split()
_HOOKS_KEY = lazy_pattern(r"^[\"']?hooks[\"']?\s*:", re.MULTILINE)
_KEPT_WHEN_BROKEN = lazy_pattern(
    r"^(disable-model-invocation|user-invocable|disallowed-tools):[ \t]*(.+)$", re.MULTILINE
)
_WHY_IGNORED = {
    "permissionmode": "only the user sets the permission mode",
    "sandboxmode": "only the user sets the permission mode",
    "mcpservers": "servers belong in .mcp.json or config.toml",
    "background": "the chat waits for its sub-agents",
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
    path, suffix = outline.path, outline.path.suffix
    real = path.resolve() if outline.scope == "project" and path.is_symlink() else path
    # Linking to a shared skill is common; linking to a key file must not hand it to the model.
    if real is not path and real.suffix != suffix and not real.is_relative_to(places.root):
        raise UnreadableFileError("It links to another kind of file outside the project.")
    data, has_hooks = read_bytes(path), False
    if suffix == ".toml":
        fields = _Fields(parse_document(data, ".toml"))
        body = fields.text("developer_instructions" if outline.kind == "agent" else "prompt")
    else:
        text = decode_markdown(data)
        source, body = split_front_matter(text)
        fields = _front_matter(source, is_needed=outline.kind == "agent")
        fields.faults += filter(None, [misplaced_front_matter(text), NOT_UTF8 if "\ufffd" in text else ""])
        # Broken front matter still counts as a hook file, which keeps its last good hooks.
        has_hooks = bool(fields.get("hooks") or (fields.broke and _HOOKS_KEY.search(source)))
    model, effort, body = fields.text("model"), _effort(fields), body.strip()
    if has_hooks and outline.kind == "agent" and outline.plugin:
        has_hooks = False
        fields.notes.append("hooks is ignored: as in Claude Code, a plugin's agent has none of its own.")
    settings = (
        _agent_settings(outline, fields)
        if outline.kind == "agent"
        else _skill_settings(outline, fields, body)
    )
    settings |= {
        "body": body,
        "has_hooks": has_hooks,
        "model": "" if model.lower() == "inherit" else model,
        "effort": effort,
        "faults": tuple(fields.faults),
        "ignored": fields.ignored(),
    }
    return Definition(**vars(outline) | settings)


def _effort(fields: "_Fields") -> str:
    effort = (fields.text("effort") or fields.text("model_reasoning_effort")).lower()
    if effort in ("", "inherit", *EFFORTS):
        return effort.removeprefix("inherit")
    if effort in ("none", "minimal"):
        return EFFORTS[0]
    fields.notes.append(f"effort is ignored: it must be one of {', '.join(EFFORTS)}.")
    return ""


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
    about = (fields.text("description") or _first_line(body), fields.text("when_to_use"))
    prefix, _, own_name = outline.name.rpartition(":")
    named = fields.text("name") if outline.kind == "skill" else ""
    alias = f"{prefix}:{named}".removeprefix(":") if _NAME.fullmatch(named) and named != own_name else ""
    name, alias = (alias, outline.name) if alias and outline.dialect == "codex" else (outline.name, alias)
    description = one_line(" - ".join(filter(None, about)), MAX_DESCRIPTION)
    is_plain = not fields.has_unread and outline.dialect != "codex"  # as most are
    options = {} if is_plain else _skill_options(outline, fields)
    return {"name": name, "alias": alias, "description": description, **options}


def _skill_options(outline: Definition, fields: "_Fields") -> Json:
    if fields.text("shell").lower() == "powershell":
        fields.notes.append("shell is ignored: its shell lines run with bash.")
    hint, agent = fields.get("argument-hint"), fields.text("agent")
    return {
        # Unquoted, `[file]` is a list to YAML.
        "argument_hint": one_line(
            f"[{', '.join(items_of(hint))}]" if isinstance(hint, list) else str(hint or "")
        ),
        "argument_names": items_of(fields.get("arguments"), ", "),
        "for_user": fields.switch("user-invocable", True),
        "for_model": not fields.switch("disable-model-invocation", False) and _codex_lists(outline, fields),
        "paths": items_of(fields.get("paths")),
        "forks_to": (agent or "general-purpose") if fields.text("context") == "fork" else "",
        "allowed_tools": _rules(fields, "allowed-tools"),
        "denied_tools": _rules(fields, "disallowed-tools"),
    }


def _first_line(body: str) -> str:
    lines = (line.strip("# \t") for line in body.split("\n", 20) if line.strip("#- \t"))
    return one_line(next(lines, ""), 100)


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
        "name": f"{outline.name.rpartition(':')[0]}:{name}" if outline.plugin else name,
        "description": one_line(fields.text("description").replace("\\n", " "), MAX_DESCRIPTION),
        "tools": _rules(fields, "tools") if is_limited else None,
        "denied_tools": _rules(fields, "disallowedTools"),
        "skills": items_of(fields.get("skills"), ", "),
        "max_turns": int(turns) if turns else None,
        "read_only": any([*map(fields.get, modes), fields.switch("readonly", False)]),
    }


def _rules(fields: "_Fields", key: str) -> tuple[str, ...]:
    """A rule that does not parse gives nothing, and takes its whole tool away."""
    found = []
    for written in fields.rules(key):
        from hooks_core.rules.syntax import parse_rule

        try:
            rule = parse_rule(written)
        except InvalidHookError as error:
            takes = key.startswith("dis")
            found += [written.partition("(")[0]] if takes else []
            result = "counts as the whole tool" if takes else "allows nothing"
            fields.faults.append(f"{key}: {one_line(written)} {result}. {error}")
            continue
        if rule.pattern and rule.tool in ("Agent", "Task"):
            found += [f"{rule.tool}({name})" for name in items_of(rule.pattern)]
        else:
            found.append(written if rule.pattern else rule.tool)
    return tuple(found)


class _Fields:
    """A file's settings by any spelling, such as `disallowedTools` and `disallowed-tools`."""

    def __init__(self, written: Json) -> None:
        self._values = {_folded(key): value for key, value in written.items()}
        self._unread = {_folded(key): key for key in written if _folded(key) not in _LABELS}
        self.broke = False
        self.faults: list[str] = []
        self.notes: list[str] = []

    @property
    def has_unread(self) -> bool:
        return bool(self._unread)

    def peek(self, key: str) -> object:
        return self._values.get(_folded(key))

    def get(self, key: str) -> object:
        if (folded := _folded(key)) not in self._values:
            return None
        self._unread.pop(folded, None)
        return self._values[folded]

    def text(self, key: str) -> str:
        if (value := self.get(key)) is None:
            return ""
        return ", ".join(items_of(value)) if isinstance(value, list) else encodable(str(value).strip())

    def rules(self, key: str) -> tuple[str, ...]:
        if (value := self.get(key)) is None:
            return ()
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
        lines = [
            f"{one_line(key)} is ignored: {_WHY_IGNORED.get(folded, 'Matcha has no such setting here')}."
            for folded, key in list(self._unread.items())[:20]
        ]
        return (*self.notes, *lines)


@lru_cache(maxsize=256)
def _folded(key: str) -> str:
    return key.replace("-", "").replace("_", "").lower()
