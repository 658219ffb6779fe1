"""`matcha doctor`."""

import argparse
import asyncio
import json
import shutil
import textwrap
from collections import Counter
from collections.abc import Iterator

from hooks_core.domain.questions import Nobody
from hooks_core.support.places import Places
from hooks_core.support.text import encodable, one_line, plain
from matcha_tui.agent.doctor import examine
from matcha_tui.agent.doctor.diagnosis import Condition, Diagnosis
from matcha_tui.agent.session.options import Options
from matcha_tui.agent.session.session import Session

_GLYPHS = {
    Condition.WORKING: "✓",
    Condition.WAITING: "!",
    Condition.UNSUPPORTED: "–",
    Condition.BROKEN: "✗",
    Condition.OFF: "○",
}


def main(words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="matcha doctor",
        description="List all that Matcha finds in your set-up and this project's, and whether each part "
        "works. It starts the trusted servers, and runs no hook. Exit 1 if anything is broken.",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    as_json, places = parser.parse_args(words).json, Places.find()
    findings = asyncio.run(_examine(places))
    is_sound = all(finding.status is not Condition.BROKEN for finding in findings)
    if as_json:
        print(json.dumps({"ok": is_sound, "findings": [found.to_json() for found in findings]}, indent=2))
    else:
        print(encodable("\n".join(_lines(findings, places))))
    return 0 if is_sound else 1


async def _examine(places: Places) -> list[Diagnosis]:
    session = Session(Options(places=places), Nobody())
    try:
        return await examine(session)
    finally:
        await session.close()


def _lines(findings: list[Diagnosis], places: Places) -> Iterator[str]:
    width = min(shutil.get_terminal_size((110, 0)).columns, 120)
    for area in dict.fromkeys(finding.area for finding in findings):
        yield area
        for finding in (found for found in findings if found.area == area):
            source = f"  ({places.short(finding.source)})" if finding.source else ""
            status = "" if finding.status is Condition.WORKING else f": {finding.status}"
            yield f"  {_GLYPHS[finding.status]} {one_line(plain(finding.name), 100)}{status}{plain(source)}"
            for line in plain(finding.reason).splitlines():
                wrapped = textwrap.wrap(
                    line, max(width - 6, 20), break_long_words=False, break_on_hyphens=False
                )
                yield from (f"      {part}" for part in wrapped)
        yield ""
    numbers = Counter(finding.status for finding in findings)
    yield ", ".join(f"{numbers[status]} {status}" for status in Condition if numbers[status]) + "."
    if numbers[Condition.WAITING]:
        yield "Review what is waiting with `matcha hooks trust`."
