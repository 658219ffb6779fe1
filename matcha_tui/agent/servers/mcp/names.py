"""Tool names that every provider accepts."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence

NAME_LIMIT = 64
_SERVER_LIMIT = 32
_SEPARATOR = "__"


def tool_names(server: str, tools: Sequence[str]) -> dict[str, tuple[str, str]]:
    """For each of a server's tools, the two halves of `server__tool`. Distinct tools get distinct names."""
    prefix = spell(server if re.match("[A-Za-z_]", server) else f"_{server}")
    if len(prefix) > _SERVER_LIMIT:
        prefix = _tagged(prefix, server, _SERVER_LIMIT)
    room = NAME_LIMIT - len(prefix) - len(_SEPARATOR)
    spelled = {tool: spell(tool) for tool in tools}
    uses = Counter(spelled.values())
    return {
        tool: (
            prefix,
            _tagged(name, tool, room) if len(name) > room or (name != tool and uses[name] > 1) else name,
        )
        for tool, name in spelled.items()
    }


def spell(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def _tagged(name: str, original: str, limit: int) -> str:
    """`name` within `limit`, marked by its original so that it is the same in every run."""
    tag = f"_{zlib.crc32(original.encode(errors='replace')):08x}"
    return name[: limit - len(tag)] + tag
