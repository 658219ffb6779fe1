"""`matcha --demo`: a scripted model in a scratch home and project. All else is real."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from hooks_core.domain.events import PermissionMode
from hooks_core.support.places import Places
from matcha_tui.agent.demo.project import furnish
from matcha_tui.agent.demo.tour import REQUEST, TourModel
from matcha_tui.agent.session.options import Options

_WELCOME = (
    "This is a demo in a scratch project, which is deleted when you quit. The model is scripted; "
    "the tools, hooks and cards are real. Press y to allow each card."
)
# Each of these leads to the user's own files, or would switch the demo's hooks off.
_UNSET = (
    "MATCHA_HOME",
    "MATCHA_HOOKS",
    "HUM_HOOKS",
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_PLUGIN_CACHE_DIR",
    "CODEX_HOME",
    "GEMINI_CLI_HOME",
    "XDG_CONFIG_HOME",
)


@contextmanager
def demo_options(*, unattended: bool = False) -> Iterator[Options]:
    """With nobody to answer its cards, the tour runs in Full access."""
    with tempfile.TemporaryDirectory(prefix="matcha-demo-", ignore_cleanup_errors=True) as scratch:
        home = Path(scratch).resolve()
        project = home / "tea-shop"
        places = Places(home, home / ".matcha", project, project)
        furnish(places)
        with _living_in(home), chdir(project):
            yield Options(
                places=places,
                model=TourModel(paced=not unattended),
                mode=PermissionMode.FULL_ACCESS if unattended else PermissionMode.ASK,
                first_prompt=REQUEST,
                welcome=_WELCOME,
            )


@contextmanager
def _living_in(home: Path) -> Iterator[None]:
    before = {name: os.environ.pop(name) for name in ("HOME", *_UNSET) if name in os.environ}
    os.environ["HOME"] = str(home)
    try:
        yield
    finally:
        del os.environ["HOME"]
        os.environ.update(before)
