"""The demo's project and hooks. They run on Matcha's own Python, so they need nothing installed."""

import json
import sys

from hooks_core.support.places import Places
from hooks_core.support.text import Json

_PRICES = """\
PRICES = {"matcha": 12, "sencha": 8}


def total(tea, tins):
    return PRICES[tea] * tins
"""

_TESTS = """\
import unittest

from prices import total


class Totals(unittest.TestCase):
    def test_one_tin_is_full_price(self):
        self.assertEqual(total("matcha", 1), 12)
"""

_GUARD = """\
def check(payload):
    for words in payload["commands"] or []:
        if words[:1] == ["rm"] and any(word.startswith("orders") for word in words):
            reason = "The orders folder holds customers' data and must not be deleted."
            return {"decision": "block", "reason": reason}
"""

_GATE = """\
import json, subprocess, sys

is_second_try = json.load(sys.stdin)["stop_hook_active"]
tests = subprocess.run([sys.executable, "-B", "-m", "unittest"], capture_output=True, text=True)
if tests.returncode and not is_second_try:
    errors = [line for line in tests.stderr.splitlines() if "Error" in line or line.startswith("FAIL:")]
    print("The tests fail.", *errors, sep="\\n", file=sys.stderr)
    sys.exit(2)
print(json.dumps({"systemMessage": "The tests still fail." if tests.returncode else "The tests pass."}))
"""


def furnish(places: Places) -> None:
    project, hooks = places.root, places.user_hooks
    guard: Json = {"type": "python", "function": "guard.py:check", "statusMessage": "Checking the command"}
    gate = {"command": sys.executable, "args": [str(hooks / "gate.py")], "statusMessage": "Running the tests"}
    events = {
        "PreToolUse": [{"matcher": "Bash", "hooks": [guard]}],
        "Stop": [{"hooks": [gate]}],
    }
    files = {
        project / "prices.py": _PRICES,
        project / "test_prices.py": _TESTS,
        project / "orders" / "march.csv": "customer,tea,tins\nAiko,matcha,3\n",
        project / "build" / "prices.txt": "matcha 12\nsencha 8\n",
        hooks / "guard.py": _GUARD,
        hooks / "gate.py": _GATE,
        hooks / "hooks.json": json.dumps({"hooks": events}, indent=2) + "\n",
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
