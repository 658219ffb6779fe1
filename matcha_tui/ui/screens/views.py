"""The screens that keys and slash commands open. Each is imported when it is first wanted."""

import asyncio
from typing import Any

from textual.app import App

from hooks_core.domain.events import ToolCall
from hooks_core.domain.facts import Notice
from hooks_core.domain.runs import HookRun
from hooks_core.support.text import count
from matcha_tui.agent.model.connect import suggested_models
from matcha_tui.agent.model.providers import provider_of
from matcha_tui.agent.session.session import Session
from matcha_tui.commands.base import View
from matcha_tui.commands.settings import switch_model
from matcha_tui.commands.undo import changes, go_back, messages
from matcha_tui.ui.chat.log import ChatLog
from matcha_tui.ui.screens.picker import Pick, Picker
from matcha_tui.ui.widgets import clock
from matcha_tui.ui.widgets.waiting import result_of


class Views:
    def __init__(self, app: App[Any], session: Session, chat: ChatLog) -> None:
        self._app = app
        self._chat = chat
        self._session = session

    async def show(self, view: View, about: str = "") -> None:
        match view:
            case "hooks" | "plugins" | "skills" | "mcp" | "lsp" | "permissions":
                from matcha_tui.ui.extensions.screen import ExtensionsScreen

                await result_of(self._app, ExtensionsScreen(self._session, view, self._call_of))
            case "help":
                from matcha_tui.ui.screens.help import HelpScreen

                await result_of(self._app, HelpScreen())
            case "trust":
                from matcha_tui.ui.extensions.trust_review import TrustReviewScreen

                if done := await result_of(self._app, TrustReviewScreen(self._session.hooks)):
                    self._tell(done)
            case "rewind" | "turn_diff" | "chat_diff":
                await (self._pick_message() if view == "rewind" else self._show_changes(view == "chat_diff"))
            case "chats":
                await self._pick_chat()
            case "models":
                await self._pick_model()
            case "key":
                await self._enter_key(about)
            case "theme":
                await self._pick_theme()
            case "copy":
                self._copy_last_reply()
            case "quit":
                self._app.exit()

    def save_example(self, call: ToolCall) -> None:
        from matcha_tui.ui.extensions.hooks.example_form import ExampleForm

        if not isinstance(self._app.screen, ExampleForm):
            self._app.push_screen(ExampleForm(self._session.hooks, call))

    def explain(self, call: ToolCall) -> None:
        from matcha_tui.ui.extensions.hooks.why import WhyScreen

        if not isinstance(self._app.screen, WhyScreen):
            self._app.push_screen(WhyScreen(self._session.hooks, call))

    def _call_of(self, run: HookRun) -> ToolCall | None:
        # Some servers number their calls afresh in each chat.
        return self._chat.call(run.call_id) if run.session_id == self._session.id else None

    async def _pick_chat(self) -> None:
        session = self._session
        picks = [
            Pick(chat.id, chat.title, f"{clock.ago(chat.updated_at)} · {count(chat.messages, 'message')}")
            for chat in await asyncio.to_thread(session.chats)
        ]
        if not picks:
            self._tell("This project has no earlier chats.")
        elif chosen := await result_of(self._app, Picker("Resume a chat", picks, current=session.id)):
            await session.resume(chosen)

    async def _show_changes(self, whole_chat: bool) -> None:
        from matcha_tui.ui.screens.changes import ChangesScreen

        title = f"What {'this chat' if whole_chat else 'the last turn'} changed"
        await result_of(self._app, ChangesScreen(title, await changes(self._session, whole_chat=whole_chat)))

    async def _pick_message(self) -> None:
        sent = await messages(self._session)
        picks = [Pick(str(number), text, f"message {number}") for number, text in enumerate(sent, 1)]
        if not picks:
            self._tell("There is no message to go back to yet.")
        elif chosen := await result_of(self._app, Picker("Rewind to before a message", picks[::-1])):
            await go_back(self._session, self._tell, int(chosen), "both")

    async def _pick_model(self) -> None:
        current = self._session.model_name
        picks = [Pick(model.name, model.name, model.note) for model in suggested_models()]
        if current and all(pick.value != current for pick in picks):
            picks.insert(0, Pick(current, current))
        picker = Picker(
            "Choose a model",
            picks,
            current=current,
            hint="Type to search, or any provider:model",
            other=lambda typed: Pick(typed, typed, "as typed") if typed.partition(":")[2] else None,
        )
        if (chosen := await result_of(self._app, picker)) and provider_of(chosen).lacks_key:
            await self._enter_key(chosen)
        if chosen and chosen != current:
            self._tell(await switch_model(self._session, chosen))

    async def _enter_key(self, model: str) -> None:
        from matcha_tui.ui.screens.key_entry import KeyEntry

        if done := await result_of(self._app, KeyEntry(self._session.places, model)):
            self._tell(done)

    async def _pick_theme(self) -> None:
        app, before = self._app, self._app.theme
        themes = sorted(app.available_themes.items(), key=lambda item: (item[0] != "matcha", item[0]))
        picks = [Pick(name, name, "dark" if theme.dark else "light") for name, theme in themes]

        def preview(name: str) -> None:
            app.theme = name

        picker = Picker("Choose a theme", picks, current=before, preview=preview)
        chosen = await result_of(app, picker)
        app.theme = chosen or before
        if chosen:
            self._session.config.save("theme", chosen)

    def _copy_last_reply(self) -> None:
        if reply := self._session.last_reply:
            self._app.copy_to_clipboard(reply)
        self._app.notify("Copied the last reply." if reply else "There is no reply to copy yet.")

    def _tell(self, text: str) -> None:
        self._session.bus.publish(Notice(text))
