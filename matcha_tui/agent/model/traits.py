"""What each family of models takes. Prices, and the windows of models not named here, are in prices.py."""

import re
from dataclasses import replace
from typing import Literal

from hooks_core.domain.definition import EFFORTS
from hooks_core.support.lazy_dataclass import lazy_dataclass


@lazy_dataclass(frozen=True)
class Traits:
    window: int | None = None
    """Tokens of input."""
    output: int = 16_384
    """Tokens. Only Anthropic's format must be told."""
    efforts: tuple[str, ...] = EFFORTS
    """Empty for a model that does not reason."""
    thinks: bool = False
    """It reasons with no effort set."""
    effort_as: Literal["level", "budget", "both"] = "budget"
    """How Anthropic's and Gemini's formats state an effort: by name, as a number of tokens, or both."""
    keeps_reasoning: bool = False
    """It can use the reasoning of earlier turns."""
    cache_breakpoints: bool = False
    images: bool = True
    images_in_results: bool = False
    """Gemini takes them inside a tool's result."""
    strict_roles: bool = False
    """Its chat template wants user and assistant in turn, and no user message after a tool's result."""
    short_ids: bool = False
    """A call's id must be nine letters or digits."""
    schema_refs: bool = True
    """It can follow a `$ref` in a tool's schema."""

    def nearest_effort(self, effort: str | None) -> str | None:
        """The highest that it takes up to `effort`, or else its lowest."""
        if not (effort and self.efforts):
            return None
        within = [level for level in self.efforts if EFFORTS.index(level) <= EFFORTS.index(effort)]
        return within[-1] if within else self.efforts[0]


UNKNOWN = Traits()
_TO_HIGH, _TO_XHIGH = EFFORTS[:3], EFFORTS[:4]
_CLAUDE = Traits(1_000_000, 128_000, thinks=True, effort_as="level")
_GPT = Traits(922_000, thinks=True, keeps_reasoning=True, cache_breakpoints=True)
_GPT_5_4 = replace(_GPT, efforts=_TO_XHIGH, thinks=False, cache_breakpoints=False)
# GPT-5 keeps 128,000 tokens of its window for the reply.
_GPT_5 = Traits(272_000, efforts=_TO_HIGH, thinks=True)
_GEMINI = Traits(1_000_000, efforts=_TO_HIGH, thinks=True, effort_as="level", images_in_results=True)
_GEMINI_2_5 = Traits(1_000_000, thinks=True)

# By family, so that a start compiles few of the patterns. The first that fits the start of a name counts.
_TABLE = {
    "claude": (
        (r"claude-3-[57]", Traits(200_000, 8_192, efforts=())),
        (r"claude-3", Traits(200_000, 4_096, efforts=())),
        (r"claude-opus-4-[78]", replace(_CLAUDE, thinks=False)),
        (r"claude-\w+-4-6", replace(_CLAUDE, thinks=False, efforts=(*_TO_HIGH, "max"))),
        (r"claude-opus-4-5", Traits(200_000, 64_000, effort_as="both")),
        (r"claude-\w+-4-5", Traits(200_000, 64_000)),
        (r"claude-(\w+-)?4", Traits(200_000, 32_000)),
        (r"claude-\w+-[5-9]", _CLAUDE),
    ),
    "gpt": (
        (r"gpt-oss", Traits(efforts=_TO_HIGH, images=False, schema_refs=False)),
        (r"gpt-5-chat|gpt-[34]", Traits(efforts=())),
        (r"gpt-5\.\d-chat", Traits(efforts=("medium",), thinks=True)),
        (r"gpt-5\.[6-9]|gpt-[6-9]", _GPT),
        (r"gpt-5\.[45]-pro", replace(_GPT_5_4, window=872_000, efforts=_TO_XHIGH[1:], thinks=True)),
        (r"gpt-5\.5", replace(_GPT_5_4, window=872_000, thinks=True)),
        (r"gpt-5\.4-(mini|nano)", replace(_GPT_5_4, window=272_000)),
        (r"gpt-5\.4", _GPT_5_4),
        (r"gpt-5\.2-pro", replace(_GPT_5, efforts=_TO_XHIGH[1:])),
        (r"gpt-5\.1-codex", _GPT_5),
        (r"gpt-5\.[123]", replace(_GPT_5, efforts=_TO_XHIGH, thinks=False)),
        (r"gpt-5-pro", replace(_GPT_5, efforts=("high",))),
        (r"gpt-5", _GPT_5),
    ),
    "gemini": (
        (r"gemini-2\.5-flash-lite", replace(_GEMINI_2_5, thinks=False)),
        (r"gemini-2\.5", _GEMINI_2_5),
        (r"gemini-[12]", Traits(efforts=())),
        (r"gemini-3-pro", replace(_GEMINI, efforts=("low", "high"))),
        (r"gemini-.*flash-lite", replace(_GEMINI, thinks=False)),
        (r"gemini-", _GEMINI),
    ),
}
_OTHER_FAMILIES = (
    (r"chatgpt-", Traits(efforts=())),
    (r"o[134]\b", Traits(200_000, efforts=_TO_HIGH, thinks=True)),
    (r"gemma", Traits(efforts=(), strict_roles=True)),
    (r"(open-)?(mis|mix|devs|codes|minis|magis|pix)tral", Traits(strict_roles=True, short_ids=True)),
    (r"qwen|qwq|(meta-)?llama", Traits(schema_refs=False)),
)


def bare_name(model: str) -> str:
    """Without a router's `anthropic/`, a cloud's `us.anthropic.` or a publisher's `mistralai_`."""
    name = re.sub(r"^([a-z]+[._])+", "", model.lower().rpartition("/")[2])
    return name.replace(".", "-") if name.startswith("claude") else name


def traits_of(model: str) -> Traits:
    name, rows = bare_name(model), _TABLE.get(family_of(model), _OTHER_FAMILIES)
    return next((traits for pattern, traits in rows if re.match(pattern, name)), UNKNOWN)


def family_of(model: str) -> str:
    """Such as "claude" or "gpt". One family cannot read another's sealed reasoning."""
    return re.split(r"[^a-z]", bare_name(model))[0]
