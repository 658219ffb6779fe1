"""Python hooks whose function cannot be called. The script is parsed, never run."""

import ast
import os
import warnings
from collections.abc import Iterator

from hooks_core.domain.hook import Hook
from hooks_core.support.documents import read_bytes
from hooks_core.support.errors import UnreadableFileError
from hooks_core.support.places import Places
from hooks_core.workbench.events.vocabulary import closest

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def faults(hook: Hook, places: Places) -> Iterator[str]:
    if not (hook.function and hook.launch):
        return
    script, name = hook.launch.scripts[0], hook.function.rpartition(":")[2]
    shown = places.short(os.path.normpath(script))
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(read_bytes(script))
    except FileNotFoundError:
        yield f"The script {shown} does not exist. Create it beside the hook file, or correct the path."
    except UnreadableFileError as error:
        yield f"{shown}: {error}"
    except (SyntaxError, ValueError, RecursionError) as error:
        yield f"The script {shown} is not valid Python: {error}.".replace("<unknown>, ", "")
    else:
        yield from (f"The script {shown} {fault}" for fault in _function_faults(tree, name))


def _function_faults(tree: ast.Module, name: str) -> Iterator[str]:
    functions = {node.name: node for node in tree.body if isinstance(node, _FUNCTIONS)}
    if function := functions.get(name):
        given = function.args
        positional = len(given.posonlyargs + given.args)
        takes_one = positional - len(given.defaults) <= 1 and (positional or given.vararg)
        if not (takes_one or function.decorator_list):
            yield f"must take the payload as the one argument of {name}. Write def {name}(payload)."
    elif not any(_may_bind(node, name) for node in ast.walk(tree)):
        close = closest(name, functions, 0.6)
        yield f"has no function {name}. " + (
            f"Did you mean {close}?" if close else f"Add def {name}(payload)."
        )


def _may_bind(node: ast.AST, name: str) -> bool:
    if isinstance(node, ast.alias):
        return (node.asname or node.name) in (name, "*")
    if isinstance(node, ast.Name):
        return node.id == name and isinstance(node.ctx, ast.Store)
    return isinstance(node, (*_FUNCTIONS, ast.ClassDef)) and node.name == name
