"""Live reload, and the bus that announces it."""

import asyncio

import pytest

from hooks_core.domain.bus import Bus
from hooks_core.domain.facts import HooksChanged, Notice
from hooks_core.system import HookSystem
from tests.support.engine import before_shell, notices, states
from tests.support.waiting import until
from tests.support.workspace import PROJECT_FILE, USER_FILE


@pytest.fixture
async def system(workspace):
    watching = HookSystem(workspace.places, log=False)
    watching.start_watching()
    yield watching
    await watching.aclose()


async def test_a_file_in_a_new_folder_loads_keeps_its_last_good_hooks_and_goes(workspace, system):
    heard = system.bus.subscribe()
    workspace.hook("PreToolUse", type="block")
    await until(lambda: states(system) == ["active"])
    assert notices(heard) == [f"Reloaded {USER_FILE}: 1 hook active."]

    file = workspace.write(USER_FILE, '{"hooks": ')
    await until(lambda: system.catalog.problems)
    assert "keeps its last good hooks" in notices(heard)[-1]
    assert (await system.dispatch(before_shell())).blocked

    file.unlink()
    await until(lambda: not (system.catalog.hooks or system.catalog.problems))


async def test_a_save_behind_a_link_is_seen(workspace):
    target = workspace.write("~/dotfiles/hooks.json", {})
    workspace.path(USER_FILE).parent.mkdir(parents=True)
    workspace.path(USER_FILE).symlink_to(target)
    system = HookSystem(workspace.places, log=False)
    system.start_watching()
    workspace.hook("Stop", "true")
    await until(lambda: system.catalog.hooks)
    await system.aclose()
    assert system.catalog.hooks[0].command == "true"


async def test_a_new_project_hook_is_announced_as_not_trusted(workspace, system):
    heard = system.bus.subscribe()
    workspace.hook("Stop", "true", file=PROJECT_FILE)
    await until(lambda: states(system) == ["untrusted"])
    assert "1 hook is not trusted" in notices(heard)[-1]


async def test_each_subscriber_gets_every_fact_in_order_however_slow():
    bus = Bus()
    slow, picky = bus.subscribe(), bus.subscribe(HooksChanged)
    facts = [*(Notice(str(number)) for number in range(5000)), HooksChanged()]
    for fact in facts:
        bus.publish(fact)
    bus.close()
    assert [fact async for fact in slow] == facts
    assert [fact async for fact in picky] == [HooksChanged()]


async def test_caught_up_waits_until_earlier_facts_are_handled():
    bus, handled = Bus(), []

    async def read(subscription):
        async for fact in subscription:
            await asyncio.sleep(0)
            handled.append(fact)

    with bus.subscribe() as subscription:
        reader = asyncio.create_task(read(subscription))
        bus.publish(Notice("one"))
        bus.publish(Notice("two"))
        await subscription.caught_up()
        assert len(handled) == 2
    await reader
