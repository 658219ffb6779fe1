"""A rule whose pattern cannot match what it was written for."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from hooks_core.domain.hook import Problem
from hooks_core.domain.tools import SHELL, WEB_FETCH
from hooks_core.rules import Rule, parse_rule
from hooks_core.sources.catalog import Catalog
from hooks_core.support.places import Places


def allow_rule_problems(catalog: Catalog) -> Iterator[Problem]:
    for found in catalog.declarations:
        if found.kind == "allow" and found.state.is_live:
            for fault in faults(found.name, found.folder, catalog.places):
                yield Problem(found.source, f"permissions.allow: {fault}")


def faults(text: str, folder: Path, places: Places) -> Iterator[str]:
    rule = parse_rule(text)
    if why := _in_path(rule, folder, places) if rule.is_about_files else _in_other(rule):
        yield f"{text} never matches: {why}"


def _in_path(rule: Rule, folder: Path, places: Places) -> str:
    pattern = rule.pattern
    if top := re.match(r"/([^/*?\[]+)/", pattern):
        is_absolute = os.path.isdir(f"/{top[1]}") and not os.path.lexists(folder / top[1])
        if is_absolute or top[1] in ("Users", "home") or pattern.startswith(f"{places.root}/"):
            return f"one slash starts at the project or settings folder. Write {rule.tool}(/{pattern})."
    if re.match(r"\$\{?\w", pattern):
        return "variables are not filled in. Start with ~/ for your home folder, or / for the project."
    if re.search(r"\{[^{}]*,[^{}]*\}|\|", pattern):
        return "a rule takes one pattern, with no {a,b} or |. Write a hook or rule for each."
    if pattern.startswith("^") or pattern.endswith(":*"):
        return "a path takes a glob, such as src/** or *.py."
    return ""


def _in_other(rule: Rule) -> str:
    pattern = rule.pattern
    if rule.tool in ("Bash", SHELL):
        if "\N{NO-BREAK SPACE}" in pattern:
            return "it has a no-break space, as text from a web page may. Type its spaces again."
        if pattern.startswith("^") or re.search(r"\\s[+*]", pattern):
            return "it is no regex. Only * is special, as in Bash(git push *)."
        if re.match(r"[\w -]+:\* ", pattern):
            return ":* counts only at the end. Write a space and * in its place."
    is_address = pattern.startswith(("http", "*", "prompt:", "offset:"))
    is_fetch = rule.tool in ("WebFetch", WEB_FETCH) and pattern and not is_address
    if is_fetch and not re.fullmatch(r"domain\s*:\s*[^/:]+", pattern):
        return "give the host alone, as in WebFetch(domain:example.com)."
    return ""
