"""Starting the app, a headless run or the editor server from the parsed command line."""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from hooks_core.domain.events import PermissionMode
from hooks_core.support.errors import MatchaError
from hooks_core.support.importing import importing
from hooks_core.support.places import Places
from hooks_core.support.text import encodable, plain, visible
from matcha_tui.agent.session.options import Options


def launch(arguments: Namespace) -> int:
    mode = PermissionMode(arguments.permission_mode) if arguments.permission_mode else None
    prompt = encodable(arguments.prompt)
    if arguments.demo:
        from matcha_tui.agent.demo import demo_options

        with demo_options(unattended=arguments.print) as demo:
            prompt = prompt or demo.first_prompt
            return _start(replace(demo, mode=mode or demo.mode, first_prompt=prompt, is_demo=True), arguments)
    options = Options(
        places=replace(Places.find(), added=tuple(map(Path, arguments.add_dir))),
        model=arguments.model,
        effort=arguments.effort,
        mode=mode,
        allow=arguments.allow,
        resume=arguments.resume or None,
        continue_last=arguments.continue_last,
        pick_chat=arguments.resume == "",
        agent=arguments.agent,
        setup=arguments.setup or ("init" if arguments.init_only else ""),
        setup_only=arguments.init_only,
        first_prompt=prompt,
        appended_prompt=encodable(arguments.append_system_prompt),
        max_turns=arguments.max_turns,
        max_cost=arguments.max_cost,
    )
    if arguments.trust:
        options.welcome = _trust(options.places)
        if arguments.print or arguments.acp:
            print(options.welcome, file=sys.stderr)
    if options.agent and (fault := _agent_fault(options.places, options.agent)):
        print(f"matcha: {fault}", file=sys.stderr)
        return 2
    if options.resume:
        from hooks_core.records.transcript import find_chat

        options.resume = find_chat(options.places, options.resume).stem
    return _start(options, arguments)


def _start(options: Options, arguments: Namespace) -> int:
    if arguments.print:
        with importing():
            from matcha_tui.cli import headless

        return headless.run(
            replace(options, interactive=False, unattended=True), arguments.output_format or "text"
        )
    if arguments.acp:
        from matcha_tui.cli import acp

        return acp.run(options)
    with importing():
        from matcha_tui.ui import app

    return app.run(replace(options, interactive=True))


def _trust(places: Places) -> str:
    from hooks_core.system import HookSystem
    from matcha_tui.commands.hooks import trust_everything

    return visible(trust_everything(HookSystem(places, log=False)))


def _agent_fault(places: Places, name: str) -> str:
    from hooks_core.system import HookSystem
    from matcha_tui.agent.extensions.agents import find_profile

    try:
        find_profile(HookSystem(places, log=False).catalog, name)
    except MatchaError as error:
        return plain(str(error))
    return ""
