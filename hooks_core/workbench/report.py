"""The workbench's results in plain words, for a terminal or a model."""

from collections import Counter
from collections.abc import Iterable
from textwrap import indent

from hooks_core.domain.call_summary import main_argument
from hooks_core.domain.events import Event
from hooks_core.domain.hook import Hook, Problem, State
from hooks_core.domain.tools import claude_names
from hooks_core.support.places import Places
from hooks_core.support.text import compact_json, count, one_line, plain, tail
from hooks_core.workbench.proofs.examples import SHAPE
from hooks_core.workbench.proofs.proving import Proof, Proofs
from hooks_core.workbench.replay import Replay
from hooks_core.workbench.trial import HookTrial, Trial

OUTPUT_LIMIT = 2000
LISTED_FINDINGS = 50
HOLE_ADVICE = 'An "if" rule, or the payload\'s command_tree, reads a line as the shell does.'


def event_summary(event: Event) -> str:
    about = [claude_names(event.tool)[0], main_argument(event.tool.input)] if event.tool else [event.subject]
    return " · ".join(filter(None, [event.name.value, *about]))


def lines_text(lines: Iterable[HookTrial], places: Places) -> str:
    """A heading for each hook, with what it said and printed below."""
    lines = list(lines)
    width = max((len(line.outcome) for line in lines), default=0) + 2
    blocks = []
    for line in lines:
        hook, run = line.hook, line.run
        facts = [hook.id, places.short(hook.source), hook.native_event]
        below = [line.detail]
        if run:
            facts.append(f"{run.duration_ms:.0f} ms")
            if run.exit_code is not None:
                facts.append(f"exit {run.exit_code}")
            for name, text in (("stdout", run.stdout.strip()), ("stderr", run.stderr.strip())):
                if text not in line.detail:
                    below.append(f"{name}: {tail(text, OUTPUT_LIMIT)}")
        body = plain("\n".join(filter(None, [" · ".join(facts), *below])))
        blocks.append(f"{line.outcome:{width}}{plain(one_line(hook.label))}\n{indent(body, ' ' * width)}")
    return "\n".join(blocks)


def trial_text(event: Event, result: Trial, places: Places) -> str:
    ending = [*result.notices, f"Decision: {result.decision.value}"]
    if result.updated_input is not None:
        ending.append(f"New input: {compact_json(result.updated_input)}")
    hooks = lines_text(result.lines, places) or f"There are no {event.name} hooks here."
    return "\n\n".join([event_summary(event), hooks, "\n".join(ending)])


def proof_lines(proof: Proof) -> list[str]:
    """Each miss, and each other spelling that gets by."""
    lines = []
    for result in proof.results:
        if result.miss:
            lines += [f"miss  {result.example.title}", indent(plain(result.miss), " " * 6)]
        if result.holes:
            lines.append(f"hole  {result.example.title} is blocked, but these get by:")
            lines += [
                f"      {line if line.isprintable() else repr(line)}  ({how})" for how, line in result.holes
            ]
    return lines


def proofs_text(found: Proofs, places: Places) -> str:
    lines = [f"failing  {places.short(problem.file)}: {problem.message}" for problem in found.unread]
    for proof in found.proofs:
        label = one_line(proof.hook.label, 60) if proof.hook else "All hooks together"
        about = f"{label} · {count(len(proof.results), 'example')} · {places.short(proof.file)}"
        lines.append(f"{'failing' if proof.misses else 'proven':9}{about}")
        lines += [indent(line, " " * 9) for line in proof_lines(proof)]
    lines += [f"skipped  {one_line(hook.label, 60)} · {hook.state_reason}" for hook in found.switched_off]
    if not lines:
        return f'No hook has examples. Give one some: "examples": [{SHAPE}]'
    total = count(sum(len(proof.results) for proof in found.proofs), "example")
    ending = f"{total}, {sum(len(proof.misses) for proof in found.proofs):,} missed."
    if holes := sum(len(proof.holes) for proof in found.proofs):
        ending += f" {count(holes, 'other spelling')} got by. {HOLE_ADVICE}"
    if found.unproven:
        ending += f" Unproven, with no examples: {count(len(found.unproven), 'hook')}."
    return "\n".join([*lines, "", ending])


def replay_summary(result: Replay) -> str:
    found = ", ".join(f"{len(findings):,} {kind}" for kind, findings in result.findings.items())
    return f"Replayed {count(result.calls, 'call')}: {found}."


def replay_text(result: Replay) -> str:
    """Equal calls with equal reasons share a row."""
    blocks = []
    for kind, findings in result.findings.items():
        rows = Counter(
            (
                f"{f.host} {f.tool_name}".strip(),
                main_argument(f.tool_input, 60),
                one_line(plain(f.reason), 100),
            )
            for f in findings
        )
        shown = rows.most_common(LISTED_FINDINGS)
        tool_width, call_width = (max((len(row[n]) for row, _ in shown), default=0) for n in (0, 1))
        lines = [
            f"{times:5}× {tool:{tool_width}}  {call:{call_width}}  {why}"
            for (tool, call, why), times in shown
        ]
        if len(rows) > len(shown):
            lines.append(f"  and {len(rows) - len(shown):,} more; --json has them all")
        if lines:
            blocks.append("\n".join([f"{kind.capitalize()}:", *lines]))
    return "\n\n".join([*blocks, replay_summary(result)])


def check_text(problems: list[Problem], hooks: list[Hook], places: Places) -> str:
    lines = []
    for file in dict.fromkeys(problem.file for problem in problems):
        lines += [places.short(file), *(f"  {p.message}" for p in problems if p.file == file), ""]
    found = count(len(problems), "problem") if problems else "No problems"
    lines.append(f"{found} in {count(len(hooks), 'hook')}.")
    if idle := Counter(hook.state for hook in hooks if not hook.runs and hook.state is not State.INVALID):
        states = ", ".join(f"{number:,} {state}" for state, number in idle.items())
        lines.append(f"Not running: {states}. For the reasons, run: matcha hooks")
    return "\n".join(lines)
