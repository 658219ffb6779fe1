"""`notify` hooks: a message to the desktop, Slack, mail or any other service that Apprise knows."""

import html
import os
import re
import sys
from urllib.parse import unquote

from hooks_core.domain.call_summary import summarize_call
from hooks_core.domain.events import Event, EventName
from hooks_core.domain.hook import Hook
from hooks_core.domain.verdict import Answer
from hooks_core.handlers.context import Handled, RunContext, failed
from hooks_core.support.masking import MASK, mask_url, redact
from hooks_core.support.places import Places
from hooks_core.support.process.run import run_process
from hooks_core.support.text import one_line, plain
from hooks_core.support.threads import in_daemon_thread

DESKTOP = "desktop://"
_EXCERPT_LIMIT = 300
_NOT_INSTALLED = (
    "Notifications need Apprise. Install Matcha again with its notify extra, "
    "such as: uv tool install '.[notify]' or pip install '.[notify]'."
)
_HEADLINES = {
    EventName.SESSION_START: "A chat started",
    EventName.USER_PROMPT_SUBMIT: "A message was sent",
    EventName.PRE_TOOL_USE: "A tool is about to run",
    EventName.PERMISSION_REQUEST: "A tool needs your approval",
    EventName.POST_TOOL_USE: "A tool ran",
    EventName.POST_TOOL_USE_FAILURE: "A tool failed",
    EventName.STOP: "The turn finished",
    EventName.SUBAGENT_START: "A sub-agent started",
    EventName.SUBAGENT_STOP: "A sub-agent finished",
    EventName.PRE_COMPACT: "The chat is about to be compacted",
    EventName.POST_COMPACT: "The chat was compacted",
    EventName.NOTIFICATION: "Matcha is waiting for you",
    EventName.INTERRUPT: "The turn was interrupted",
    EventName.STOP_FAILURE: "The turn failed",
    EventName.SESSION_END: "The chat ended",
    EventName.SETUP: "The project is being set up",
    EventName.INSTRUCTIONS_LOADED: "An instruction file was loaded",
    EventName.USER_PROMPT_EXPANSION: "A command was typed",
    EventName.PRE_SKILL_SHELL_COMMAND: "A command's shell line is about to run",
    EventName.POST_TOOL_BATCH: "The calls of a reply ended",
    EventName.TASK_CREATED: "A task was added",
    EventName.TASK_COMPLETED: "A task was completed",
    EventName.MESSAGE_DISPLAY: "A reply was shown",
    EventName.PRE_MODEL_REQUEST: "The model is about to be asked",
    EventName.POST_MODEL_REQUEST: "A request to the model ended",
    EventName.PRE_MODEL_SWITCH: "The model is about to change",
    EventName.POST_MODEL_SWITCH: "The model changed",
    EventName.CONFIG_CHANGE: "The set-up changed",
    EventName.FILE_CHANGED: "A file changed",
}


async def run(hook: Hook, event: Event, context: RunContext) -> Handled:
    title = plain(f"Matcha: {context.places.root.name}")
    body = plain(hook.message.strip() or default_message(event, context.places))
    if hook.url.strip() == DESKTOP:
        failure = await _show_on_desktop(title, body, context.places)
    else:
        failure = await in_daemon_thread(lambda: _send(hook.url, title, body))
    return failed(failure) if failure else Handled(Answer(notes=(f"Sent: {one_line(body, 200)}",)))


def default_message(event: Event, places: Places) -> str:
    if event.tool:
        detail = f"{event.tool.name} {summarize_call(event.tool, places)}"
    elif event.name in (EventName.USER_PROMPT_SUBMIT, EventName.SUBAGENT_START):
        detail = event.prompt
    elif named := event.details.get("task_subject") or event.details.get("file_path"):
        detail = str(named)
    elif event.powers.subject_key and not event.powers.values:
        detail = event.subject
    else:
        detail = event.message or event.subject.replace("_", " ")
    detail = one_line(mask_url(redact(detail[: _EXCERPT_LIMIT * 20])), _EXCERPT_LIMIT)
    if event.name is EventName.NOTIFICATION and event.message:
        return detail
    return f"{_HEADLINES[event.name]}: {detail}" if detail else f"{_HEADLINES[event.name]}."


async def _show_on_desktop(title: str, body: str, places: Places) -> str:
    """Apprise's own desktop services each need a library or a program that few systems have."""
    if sys.platform == "darwin":
        script = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
        argv = ["osascript", "-e", script, title, body]
    else:
        # notify-send reads backslash escapes in a body, and the desktop reads markup.
        argv = ["notify-send", "--", title, html.escape(body, quote=False).replace("\\", "\\\\")]
    try:
        finished = await run_process(argv, folder=places.root, env=os.environ)
    except FileNotFoundError:
        return f"{DESKTOP} needs the program {argv[0]}. On Linux it comes with libnotify."
    return f"{argv[0]} failed: {one_line(plain(finished.stderr), 300)}" if finished.exit_code else ""


def _send(url: str, title: str, body: str) -> str:
    """Why it was not sent; empty if it was."""
    try:
        import apprise
    except ImportError:
        return _NOT_INSTALLED
    # With a timeout of its own, or in async mode, Apprise would send from a pool.
    asset = apprise.AppriseAsset(app_id="Matcha", app_desc="Matcha", async_mode=False, service_timeout=0)
    services = apprise.Apprise(asset=asset)
    if not services.add(url):
        return (
            f"Apprise cannot use the address {mask_url(url) if '://' in url else MASK}: it is wrong, or its "
            f"service needs a library that is missing. See https://appriseit.com/services/, or use {DESKTOP}."
        )
    with services.notify(body, title, body_format=apprise.NotifyFormat.TEXT) as result:
        complaints = " ".join(dict.fromkeys(entry.message for entry in result.logs()))
        return "" if result else f"It was not sent. {_without_secrets(complaints, url)}".strip()


def _without_secrets(text: str, url: str) -> str:
    """Any part of a notification's address may be a token."""
    parts = re.split(r"\w+://|[?&][^=&]*=|[/:@,\s]", url)
    for part in sorted({*parts, *map(unquote, parts)} - {""}, key=len, reverse=True):
        text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(part)}(?![A-Za-z0-9])", MASK, text)
    return one_line(plain(text), 500)
