"""Rules for the whole source that import-linter cannot state."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

PACKAGES = ("hooks_core", "matcha_tui")
ROOT = Path(__file__).parents[1]


def test_no_modules_import_each_other_even_lazily_or_for_types():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules


def test_no_two_classes_share_a_name():
    files = [file for package in PACKAGES for file in (ROOT / package).rglob("*.py")]
    nodes = [node for file in files for node in ast.parse(file.read_bytes()).body]
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, times in names.items() if times > 1] == []
