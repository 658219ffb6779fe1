"""What a fresh interpreter loads, which start-up time depends on."""

import subprocess
import sys

HEAVY = {"textual", "rich", "pydantic_ai", "openai", "anthropic", "mcp", "acp", "pygls", "apprise"}


def packages_after(code):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    done = subprocess.run(
        [sys.executable, "-c", f"{report}\n{code}"], capture_output=True, text=True, check=True
    )
    return {name.partition(".")[0] for name in done.stderr.split()}


def test_the_whole_engine_loads_no_interface_and_no_model_client():
    loaded = packages_after(
        "import hooks_core, importlib, pkgutil\n"
        "for module in pkgutil.walk_packages(hooks_core.__path__, 'hooks_core.'):\n"
        "    importlib.import_module(module.name)"
    )
    assert "hooks_core" in loaded
    assert loaded & {*HEAVY - {"apprise"}, "matcha_tui", "typer"} == set()
