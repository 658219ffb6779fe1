"""Finding and reading commands, skills and agent files, good and bad."""

import json
import os

import pytest

from hooks_core.sources.catalog import Catalog
from hooks_core.sources.extensions.instructions import Instructions
from hooks_core.sources.extensions.template import fill

FILE = ".claude/skills/kit/SKILL.md"
BOMB = "a: &a [x, x, x, x, x, x]\n" + "".join(
    f"{b}: &{b} [{f'*{a}, ' * 6}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)
)


def loaded(workspace, content):
    workspace.write(FILE, content)
    catalog = Catalog(workspace.places)
    return catalog.definitions.find("kit"), " ".join(problem.message for problem in catalog.problems)


@pytest.mark.parametrize(
    ("content", "description"),
    [
        ("\ufeff---\r\ndescription: Plain\r\n---\r\nBody", "Plain"),
        ("--- \ndescription: use when: asked\nargument-hint: [a] [b]\n---\nBody", "use when: asked"),
        ('---\ndescription: "One" and "two"\n---\nBody', '"One" and "two"'),
        ("---\ndescription: >\n  Two\n  lines\nmetadata:\n\tkey: tab\n---\nBody", "Two lines"),
        ("---\ndescription: 2026-13-45\n---\nBody", "2026-13-45"),
        ('---\nname: kit \ndescription: "Quoted: # kept"\n---\nBody', "Quoted: # kept"),
        ("---\ndescription: Cut # here\n---\nBody", "Cut"),
        ("---\n---\n\n# Body", "Body"),
    ],
)
def test_front_matter_as_people_write_it_loads(workspace, content, description):
    skill, problems = loaded(workspace, content)
    assert (skill.description, skill.body.removeprefix("# "), problems) == (description, "Body", "")


@pytest.mark.parametrize(
    ("front", "cause"),
    [
        ("description: d\n bad: [\n}{", "line 4"),
        ("- a list", "key: value"),
        (BOMB, "10,000 values"),
        (f"a:\n  {'[' * 5_000}", "not valid YAML"),
    ],
    ids=["syntax", "list", "aliases", "depth"],
)
def test_hopeless_front_matter_is_named_and_the_text_loads(workspace, front, cause):
    restriction = "" if front.startswith("-") else "disable-model-invocation: true\n"
    skill, problems = loaded(workspace, f"---\n{restriction}{front}\n---\nBody")
    assert (skill.description, skill.for_model, cause in problems) == ("Body", not restriction, True)


def test_a_broken_file_costs_only_itself(workspace):
    workspace.write(".claude/commands/good.md", "Good")
    workspace.write(".claude/commands/wide.md", "Wide".encode("utf-16"))
    workspace.write(".claude/agents/nameless.md", "Text")
    workspace.write("~/key", "SECRET")
    folder = workspace.path(".claude/commands")
    for name, target in {"gone.md": "nowhere", "key.md": workspace.path("~/key"), "loop": "."}.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe.md")
    catalog = Catalog(workspace.places)
    assert [each.name for each in catalog.definitions.all if each.is_active] == ["good"]
    assert {problem.file.stem for problem in catalog.problems} == {"wide", "nameless", "gone", "key", "pipe"}


def test_a_skill_that_is_linked_into_several_folders_is_one_and_is_protected(workspace):
    real = workspace.write("shared/kit/SKILL.md", "Text")
    for tool in (".claude", ".agents"):
        workspace.path(f"{tool}/skills").mkdir(parents=True)
        workspace.path(f"{tool}/skills/kit").symlink_to(real.parent)
    catalog = Catalog(workspace.places)
    assert len(catalog.definitions.all) == 1
    places = (
        "shared/kit/run.sh",
        "sub/.claude/commands/a.md",
        ".codex/agents/a.toml",
        "~/.claude/skills/a/SKILL.md",
    )
    assert all(catalog.is_protected(workspace.path(name)) for name in places)
    assert not catalog.is_protected(workspace.path("AGENTS.md"))


def test_gemini_and_cursor_plugins_are_read_in_their_own_dialects(workspace):
    workspace.write("~/gem/gemini-extension.json", {"name": "gem", "version": "1"})
    workspace.write("~/gem/GEMINI.md", "GEMINI")
    workspace.write(
        "~/gem/commands/git/log.toml", 'prompt = "See !{git log {{args}}} @{a b.md} for {{args}} $0"'
    )
    workspace.write("~/cur/.cursor-plugin/plugin.json", {"name": "cur"})
    workspace.write("~/cur/rules/always.mdc", "---\nglobs: *.py\nalwaysApply: true\n---\nALWAYS")
    workspace.write("~/cur/rules/some.mdc", "---\nglobs: *.py\nalwaysApply: false\n---\nSOME")
    workspace.write("~/cur/rules/asked.mdc", "---\ndescription: For SQL\n---\nASKED")
    added = [str(workspace.path(name)) for name in ("~/gem", "~/cur")]
    workspace.write("~/.matcha/hook_preferences.json", {"version": 1, "added_paths": added})
    catalog, instructions = Catalog(workspace.places), Instructions(workspace.places)
    instructions.refresh(catalog.plugins, lambda path: False)
    assert fill(catalog.definitions.find("gem:git:log"), "a;b", {}) == [
        ("See ", False),
        ("git log 'a;b'", True),
        (' @"a b.md" for a;b $0', False),
    ]
    texts = sorted(file.text.rpartition(": ")[2] for file in instructions.files)
    assert (texts, [rule.text for rule in instructions.waiting]) == (
        ["ALWAYS", "For SQL", "GEMINI"],
        ["SOME"],
    )


def test_doctor_names_what_works_waits_or_is_ignored(workspace):
    workspace.write("~/.claude/commands/mine.md", "---\nbackground: true\n---\nText")
    workspace.write(".claude/commands/mine.md", "Text")
    workspace.write(FILE, "!`date`")
    workspace.write("CLAUDE.md", "@missing.md")
    workspace.write(".cursorrules", "Text")
    report = json.loads(workspace.matcha("doctor", "--json").stdout)
    assert {(found["name"], found["status"]) for found in report["findings"]} >= {
        ("/mine", "working"),
        ("/mine", "off"),
        ("A part of /mine", "unsupported"),
        ("/kit", "waiting for trust"),
        ("CLAUDE.md", "working"),
        ("missing.md", "off"),
        (".cursorrules", "unsupported"),
    }
