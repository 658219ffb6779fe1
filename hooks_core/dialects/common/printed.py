"""Making sense of what a hook printed, in any dialect."""

import json
import re

from hooks_core.domain.verdict import Output
from hooks_core.support.lazy_pattern import lazy_pattern
from hooks_core.support.text import Json, compact_json, is_path, one_line

_MAX_ATTEMPTS = 200
# A banner may leave its colour reset or window title on the answer's line.
_OPENING = lazy_pattern(
    r"^(?:[ \t\r]|\x1b\[[0-9;?]*[A-Za-z]|\x1b\][^\a\n]*\a)*+(?=\{)|(?<=\})[ \t]*(?=\{)", re.MULTILINE
)


def last_json_object(stdout: str) -> tuple[Json | None, str]:
    """The last JSON object that starts a line, and the text around it."""
    decoder = json.JSONDecoder(strict=False, parse_float=_number)
    best: tuple[Json, int, int] | None = None
    position = failures = 0
    while failures < _MAX_ATTEMPTS and (opening := _OPENING.search(stdout, position)):
        try:
            found, position = decoder.raw_decode(stdout, opening.end())
            best = found, opening.end(), position
        except (ValueError, RecursionError):
            position, failures = opening.end() + 1, failures + 1
    if failures == _MAX_ATTEMPTS and "\n" in (rest := stdout.rstrip()):
        # Too much noise to try it all, but an answer is nearly always the last line.
        before, _, last = rest.rpartition("\n")
        if found := last_json_object(last)[0]:
            return found, before
    return (best[0], stdout[: best[1]] + stdout[best[2] :]) if best else (None, stdout)


def _number(written: str) -> float:
    """In JSON `5000.0` is a whole number, and so it fits an argument that takes one."""
    number = float(written)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def exit_failure(output: Output) -> str:
    said = output.stderr.strip() or output.stdout.strip()
    last_line = one_line(said.rpartition("\n")[2], 300)
    return f"exit code {output.exit_code}" + (f": {last_line}" if last_line else "")


def paths_of(value: object) -> tuple[str, ...] | None:
    """The usable paths in a `watchPaths` list."""
    if not isinstance(value, list):
        return None
    return tuple(path for path in value[:1_000] if isinstance(path, str) and is_path(path))


def field_text(value: object) -> str:
    """A field that should be text, whatever the hook put there."""
    return "" if value is None else value.strip() if isinstance(value, str) else compact_json(value)


def output_text(value: object) -> str:
    """A replaced tool output as text: given as text, or in the shape of a Claude Code tool's response."""
    match value:
        case str():
            return value
        case {"stdout": str(stdout), **rest}:
            return "\n".join(filter(None, (stdout, field_text(rest.get("stderr")))))
        case {"file": {"content": str(text)}} | {"type": "text", "text": str(text)} | {"content": str(text)}:
            return text
        case {"content": list(blocks)} | list(blocks):
            if all(isinstance(block, dict) and "text" in block for block in blocks):
                return "\n".join(field_text(block["text"]) for block in blocks)
    return compact_json(value)
