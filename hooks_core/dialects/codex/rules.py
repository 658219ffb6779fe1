"""Codex's prefix rules, from `.rules` files and `requirements.toml`, as the hooks that they amount to."""

import ast
import itertools
import math
import shlex
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from hooks_core.dialects.base import restriction
from hooks_core.dialects.common.nested import Report
from hooks_core.domain.events import EventName
from hooks_core.domain.hook import Entry, Hook, Origin, State, describe_place, permission_rule
from hooks_core.support.documents import decode_text, object_at
from hooks_core.support.errors import UnreadableFileError
from hooks_core.support.lazy_dataclass import lazy_dataclass
from hooks_core.support.text import Json, encodable, one_line

_TYPES = {"forbidden": "block", "prompt": "ask"}
_ARGUMENTS = ("pattern", "decision", "match", "not_match", "justification")
_EVENT = EventName.PRE_TOOL_USE
_MAX_SPELLINGS = 200


@lazy_dataclass(frozen=True)
class RuleEntry(Entry):
    """One spelling of a prefix rule, or with `unread`, a statement that Matcha cannot follow."""


def parse_rules(data: bytes) -> Json:
    """A `.rules` file, in the shape of `requirements.toml`. It is Starlark, so Python's parser reads it."""
    text = decode_text(data)
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(text).body
    except SyntaxError as error:
        raise UnreadableFileError(
            f"line {error.lineno or 1}: It is not valid Starlark: {error.msg}."
        ) from None
    except (ValueError, RecursionError, MemoryError):
        raise UnreadableFileError("It is not valid Starlark.") from None
    names: dict[str, Any] = {}
    rules = []
    for statement in statements:
        try:
            rules += _rules_of(statement, names)
        except (ValueError, TypeError, KeyError, RecursionError):
            first_line = text.split("\n")[statement.lineno - 1]
            rules.append({"unread": one_line(first_line, 80), "line": statement.lineno})
    return {"rules": {"prefix_rules": rules}}


def _rules_of(statement: ast.stmt, names: dict[str, Any]) -> list[Json]:
    """Nothing is run: a call's arguments must be literals, or names that were given one."""
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)], value=value):
            names[name] = _value(value, names)
        case ast.Expr(value=ast.Call(func=ast.Name(id="prefix_rule"), args=args, keywords=keywords)):
            given = [*zip(_ARGUMENTS, args, strict=False), *((word.arg, word.value) for word in keywords)]
            return [{str(key): _value(value, names) for key, value in given} | {"line": statement.lineno}]
        # `host_executable` only narrows which paths a rule's program may be spelled with.
        case ast.Expr(value=ast.Constant() | ast.Call(func=ast.Name(id="host_executable"))):
            pass
        case _:
            raise ValueError
    return []


def _value(node: ast.expr, names: dict[str, Any]) -> Any:
    if isinstance(node, ast.Name):
        return names[node.id]
    if isinstance(node, ast.List | ast.Tuple):
        return [_value(item, names) for item in node.elts]
    return ast.literal_eval(node)


def rule_entries(document: Json, report: Report) -> Iterator[Entry]:
    rules = object_at(document, "rules").get("prefix_rules", [])
    for index, written in enumerate(rules if isinstance(rules, list) else [rules]):
        rule = object_at(written)
        pointer = (f"line {rule['line']}",) if "line" in rule else ("rules", "prefix_rules", index)
        place = describe_place(pointer)
        decision, choices = rule.get("decision", "allow"), _choices(rule.get("pattern"))
        if "unread" in rule:
            yield RuleEntry(_EVENT.value, None, {"type": "ask", "unread": rule["unread"]}, pointer)
        elif decision not in ("allow", *_TYPES):
            report(place, 'The decision must be "allow", "prompt" or "forbidden".')
        elif not choices:
            report(place, 'The pattern must be a list of words, such as ["git", ["push", "pull"]].')
        elif math.prod(map(len, choices)) > _MAX_SPELLINGS:
            report(place, f"The pattern has more than {_MAX_SPELLINGS} spellings, the limit. Split it.")
        elif decision in _TYPES:
            for spelling in _spellings(choices):
                handler = {"type": _TYPES[decision], "if": spelling}
                why = rule.get("justification")
                yield RuleEntry(_EVENT.value, None, handler | ({"reason": str(why)} if why else {}), pointer)


def allow_rules(data: bytes) -> list[str]:
    """What a `.rules` file allows, as Claude Code would write it. Raises UnreadableFileError."""
    rules = [
        rule
        for rule in parse_rules(data)["rules"]["prefix_rules"]
        if rule.get("decision", "allow") == "allow"
    ]
    # A word with a space in it must not come to allow two words.
    patterns = [[[*map(shlex.quote, words)] for words in _choices(rule.get("pattern"))] for rule in rules]
    fitting = (choices for choices in patterns if choices and math.prod(map(len, choices)) <= _MAX_SPELLINGS)
    return [spelling for choices in fitting for spelling in _spellings(choices)]


def _spellings(choices: list[list[str]]) -> Iterator[str]:
    for words in itertools.product(*choices):
        prefix = " ".join(words).replace("*", r"\*")
        yield f"Bash({prefix} *)"


def _choices(pattern: object) -> list[list[str]]:
    """For each word of a pattern, what it may be. Empty if it is no pattern."""
    items = pattern if isinstance(pattern, list) else []
    items = [item.get("token", item.get("any_of")) if isinstance(item, dict) else item for item in items]
    choices = [item if isinstance(item, list) else [item] for item in items]
    are_words = all(choice and all(isinstance(word, str) and word for word in choice) for choice in choices)
    return choices if are_words else []


def rule_hook(entry: Entry, origin: Origin) -> Hook:
    if "unread" not in entry.handler:
        return restriction(entry, origin, "Codex's rules")
    hook = permission_rule(entry, origin, label=encodable(entry.handler["unread"]), reason="")
    why = "Matcha reads only prefix_rule calls whose values are written out."
    return replace(hook, state=State.UNSUPPORTED, state_reason=why)
