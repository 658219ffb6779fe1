"""Fitting a tool's JSON Schema to what providers take. One that they refuse fails the whole request."""

from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

from hooks_core.support.text import Json

_UNIONS = ("anyOf", "oneOf", "allOf")
_DEFINITIONS = ("$defs", "definitions")
_BY_NAME = ("properties", "patternProperties", "dependentSchemas", *_DEFINITIONS)
_LISTED = (*_UNIONS, "prefixItems")
_SINGLE = ("items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames")
_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_PLAIN = ("type", "description", "properties", "required", "items", "enum", "anyOf")
_MOST_NODES = 5_000


class SchemaError(Exception):
    """No form of the schema can be sent. The message completes "its schema ..."."""


def portable(schema: Json, *, inline_refs: bool = False) -> Json:
    """Valid under JSON Schema 2020-12, with a plain object at its root. Raises SchemaError."""
    try:
        refs = [node["$ref"] for node in nodes(schema) if isinstance(node.get("$ref"), str)]
        all_defined = all(
            ref.startswith(("#/$defs/", "#/definitions/")) and _target(schema, ref) for ref in refs
        )
        at_root = [schema, *(branch for key in _UNIONS for branch in _schemas(schema.get(key)))]
        if refs and (inline_refs or not all_defined or any("$ref" in node for node in at_root)):
            schema = _Inliner(schema).inline(schema, ())
        return _flat_root(rewritten(schema, _mend))
    except RecursionError:
        raise SchemaError("is nested too deeply") from None


def for_gemini(node: Json) -> Json:
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if node.get("type") == "string" and (format := node.pop("format", None)):
        node["description"] = f"{node.get('description', '')} (format: {format})".strip()
    unknown = ("discriminator", "examples", "exclusiveMinimum", "exclusiveMaximum")
    return {key: value for key, value in node.items() if key not in unknown}


def plainest(node: Json) -> Json:
    """Only what every server can turn into a grammar. The tool still checks its own arguments."""
    if "oneOf" in node:
        node["anyOf"] = node["oneOf"]
    if isinstance(node.get("type"), list):
        node["type"] = next((kind for kind in node["type"] if kind != "null"), "string")
    if "required" in node:
        node["required"] = [name for name in node.get("properties", ()) if name in node["required"]]
    kept = {key: node[key] for key in _PLAIN if key in node}
    return kept if kept.keys() & {"type", "enum", "anyOf"} else kept | {"type": "string"}


def rewritten(node: Json, change: Callable[[Json], Json]) -> Json:
    """A copy with `change` applied to each schema in it, the innermost first."""
    return change(_with_children(node, lambda child: rewritten(child, change)))


def nodes(node: Json) -> Iterator[Json]:
    children: list[Json] = []
    _with_children(node, lambda child: children.append(child) or child)  # type: ignore[func-returns-value]
    yield node
    for child in children:
        yield from nodes(child)


def _with_children(node: Json, change: Callable[[Json], Json]) -> Json:
    def one(value: object) -> object:
        return change(value) if isinstance(value, dict) else value

    copy = dict(node)
    for key, value in node.items():
        if key in _BY_NAME and isinstance(value, dict):
            copy[key] = {name: one(child) for name, child in value.items()}
        elif key in (*_LISTED, "items") and isinstance(value, list):
            copy[key] = [one(child) for child in value]
        elif key in _SINGLE:
            copy[key] = one(value)
    return copy


def _mend(node: Json) -> Json:
    """Older drafts' spellings, and the slips that hand-written schemas have."""
    unwanted = ("title", "$schema", "$id", "id")
    node = {
        k: v for k, v in node.items() if k not in unwanted and (v is not None or k in ("default", "const"))
    }
    kinds = node.get("type", [])
    if not all(kind in _TYPES for kind in (kinds if isinstance(kinds, list) else [kinds])):
        del node["type"]
    if isinstance(node.get("items"), list):
        node["prefixItems"] = node.pop("items")
    if node.get("type") == "array" or (isinstance(kinds, list) and "array" in kinds):
        node.setdefault("items", {})
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(node.get(exclusive), bool) and node.pop(exclusive) and bound in node:
            node[exclusive] = node.pop(bound)
    for key, kind in (("properties", dict), ("required", list), ("enum", list), ("description", str)):
        if key in node and not isinstance(node[key], kind):
            del node[key]
    if "properties" in node:
        node["properties"] = {k: v if isinstance(v, dict) else {} for k, v in node["properties"].items()}
    return node


def _flat_root(root: Json) -> Json:
    """A choice of objects becomes one object, whose required arguments are those that every choice needs."""
    properties, required = dict(root.get("properties", {})), list(root.get("required", []))
    for key in _UNIONS:
        branches = [_flat_root(branch) for branch in _schemas(root.pop(key, None))]
        for name in dict.fromkeys(name for branch in branches for name in branch["properties"]):
            forms = [branch["properties"][name] for branch in branches if name in branch["properties"]]
            forms = [form for n, form in enumerate(forms) if form not in forms[:n]]
            properties.setdefault(name, forms[0] if len(forms) == 1 else {"anyOf": forms})
        needs, agree = [branch.get("required", []) for branch in branches], any if key == "allOf" else all
        required += [name for names in needs for name in names if agree(name in other for other in needs)]
    root = {key: value for key, value in root.items() if key not in ("enum", "const", "not", "required")}
    required = list(dict.fromkeys(name for name in required if isinstance(name, str) and name in properties))
    return root | {"type": "object", "properties": properties} | ({"required": required} if required else {})


def _schemas(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _target(root: Json, ref: str) -> Json | None:
    target: Any = root if ref == "#" or ref.startswith("#/") else None
    for step in ref.split("/")[1:]:
        key = unquote(step).replace("~1", "/").replace("~0", "~")
        if isinstance(target, list):
            target = dict(zip(map(str, range(len(target))), target, strict=True))
        target = target.get(key) if isinstance(target, dict) else None
    return target if isinstance(target, dict) else None


class _Inliner:
    def __init__(self, root: Json) -> None:
        self._root, self._nodes = root, 0

    def inline(self, node: Json, within: tuple[str, ...]) -> Json:
        """A reference that leads nowhere, or back to itself, leaves only the type of what it names."""
        self._nodes += 1
        if self._nodes > _MOST_NODES:
            raise SchemaError("is too large once its references are written out")
        ref = node.get("$ref")
        node = {key: value for key, value in node.items() if key not in ("$ref", *_DEFINITIONS)}
        if not isinstance(ref, str):
            return _with_children(node, lambda child: self.inline(child, within))
        target = _target(self._root, ref) or {}
        if ref in within:
            target = {key: target[key] for key in ("type", "description") if key in target}
        return self.inline(target | node, (*within, ref))
