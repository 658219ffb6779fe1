"""Editors draw text as Markdown. These keep text from hooks, files and programs as it is."""

import re

_MARKUP = re.compile(r"[\\`*\[<|]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|~(?!/)|^ *[#>=+-]", re.MULTILINE)


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.removesuffix(chr(10))}\n{fence}"


def escaped(text: str) -> str:
    return _MARKUP.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", text).replace("\n", "  \n")
