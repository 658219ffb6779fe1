"""Keeps `python -c`, `-m` and `-` from importing a project's files. The user's own Python runs this.

PYTHONSAFEPATH would also cut a script off from its helpers, and `python -m pytest` from the project.
It may be any Python 3, and every import here would slow each hook.
"""

import os
import sys

_TEST_RUNNERS = (
    "pytest",
    "unittest",
    "doctest",
    "nose2",
    "coverage",
    "tox",
    "nox",
    "behave",
    "test",
    "tests",
)


def _is_in_project(path: str) -> bool:
    project = os.environ.get("MATCHA_NO_IMPORTS_FROM")
    return bool(project) and (os.path.realpath(path) + "/").startswith(str(project) + "/")


def _release() -> None:
    """The project is being run on purpose, so whatever that starts may import from it."""
    os.environ.pop("MATCHA_NO_IMPORTS_FROM", None)


class _WorkingFolderRemover:
    """Python adds the folder only after this file has run, so it is taken out at the next import."""

    def __init__(self, entry: str) -> None:
        self._entry, self._wanted, self._has_removed, self._is_done = (
            entry,
            sys.path.count(entry),
            False,
            False,
        )

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if not self._has_removed and sys.path.count(self._entry) > self._wanted:
            sys.path.remove(self._entry)
            self._has_removed = True
        # The first module that is looked for once runpy is ready is the one after `-m`.
        if (
            self._entry
            and self._has_removed
            and not self._is_done
            and hasattr(sys.modules.get("runpy"), "run_path")
        ):
            self._is_done, package = True, name.partition(".")[0]
            if package in _TEST_RUNNERS or package.startswith("test_"):
                if not package.startswith("test"):
                    __import__(package)
                sys.path.insert(0, self._entry)
                _release()


class _Explainer:
    """The last finder, and so the one that hears of a module which only the project has."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        files = (name + ending for ending in (".py", "/__init__.py", "/__main__.py"))
        if path is None and any(map(os.path.isfile, files)):
            import atexit

            why = "Matcha keeps this project's %s from your own hooks and servers."
            how = " Name its file by its path, or declare the hook or server in the project.\n"
            atexit.register(sys.stderr.write, why % name + how)


def _start() -> None:
    if os.environ.get("UV_PROJECT") == "/":  # it was for this start; a gate may go on to `uv run pytest`
        del os.environ["UV_PROJECT"]
        if sys.prefix == sys.base_prefix:
            os.environ.pop("VIRTUAL_ENV", None)
    program = (getattr(sys, "argv", None) or [""])[0]
    is_task = "MAKELEVEL" in os.environ or os.environ.get("npm_lifecycle_event", "npx") != "npx"  # noqa: SIM112
    if program not in ("", "-", "-c", "-m"):
        if _is_in_project(program) or program.rpartition("/")[2] in _TEST_RUNNERS:
            _release()
    elif _is_in_project(".") and not is_task:
        sys.meta_path.insert(0, _WorkingFolderRemover(os.getcwd() if program == "-m" else ""))  # noqa: PTH109
        sys.meta_path.append(_Explainer())


def _hand_over() -> None:
    """This file hides the system's own of the same name."""
    here, this = __file__.rpartition("/")[0], sys.modules.pop(__name__)
    sys.path[:] = [entry for entry in sys.path if entry != here]
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules[__name__] = this


if __name__ == "sitecustomize":
    _hand_over()
    _start()
