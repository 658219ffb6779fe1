"""The extensions modal: its tabs, and the views inside them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content
from textual.events import Click
from textual.style import Style
from textual.widgets import Static

from hooks_core.domain.facts import HooksChanged
from matcha_tui.ui.extensions.hooks.installed import InstalledView
from matcha_tui.ui.extensions.hooks.problems import CheckView
from matcha_tui.ui.extensions.hooks.runs import CallFinder, RunsView
from matcha_tui.ui.extensions.hooks.versions import VersionsView
from matcha_tui.ui.extensions.parts.browser import Browser
from matcha_tui.ui.extensions.parts.dialog import HooksDialog
from matcha_tui.ui.extensions.parts.fields import neighbour
from matcha_tui.ui.extensions.permissions import PermissionsView
from matcha_tui.ui.extensions.plugins import PluginsView
from matcha_tui.ui.extensions.servers import LspView, McpView
from matcha_tui.ui.extensions.skills import SkillsView
from matcha_tui.ui.extensions.trust_review import TrustReviewScreen
from matcha_tui.ui.widgets.wording import ATTENTION, MUTED

if TYPE_CHECKING:
    from matcha_tui.agent.session.session import Session

Tab = Literal["hooks", "plugins", "skills", "mcp", "lsp", "permissions"]
_TAB_NAMES: dict[Tab, str] = {
    "hooks": "Hooks",
    "plugins": "Plugins",
    "skills": "Skills",
    "mcp": "MCP",
    "lsp": "LSP",
    "permissions": "Permissions",
}


class ExtensionsScreen(HooksDialog[None]):
    """Each view is built when it is first shown."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("t", "review", "trust"),
        Binding("right", "step_view(1)", "view", key_display="←→"),
        Binding("left", "step_view(-1)", show=False),
        Binding("tab", "step_tab(1)", "next tab"),
        Binding("shift+tab", "step_tab(-1)", show=False),
    ]
    DEFAULT_CSS = """
    ExtensionsScreen {
        background: $background;
        #top { layout: horizontal; height: auto; margin-bottom: 1; }
        &.-narrow #top { layout: vertical; margin-bottom: 0; }
        #view-names { width: 1fr; }
        #waiting { width: auto; }
        #views { height: 1fr; }
    }
    """

    def __init__(self, session: "Session", tab: Tab, call_of: CallFinder) -> None:
        super().__init__(session.hooks, "")
        self._makers: dict[Tab, dict[str, Callable[[HooksDialog[Any]], Browser[Any]]]] = {
            "hooks": {
                "Installed": InstalledView,
                "Recent runs": partial(RunsView, call_of=call_of),
                "Versions": VersionsView,
                "Check": CheckView,
            },
            "plugins": {"Plugins": PluginsView},
            "skills": {"Skills": partial(SkillsView, extensions=session.extensions)},
            "mcp": {"MCP servers": partial(McpView, servers=session.mcp)},
            "lsp": {"Language servers": partial(LspView, servers=session.lsp)},
            "permissions": {"Permissions": PermissionsView},
        }
        self._built: dict[str, Browser[Any]] = {}
        self._current = {name: next(iter(views)) for name, views in self._makers.items()}
        self.tab = tab
        self._view_names = Static(id="view-names")
        self._waiting = Static(id="waiting")
        self._views = Container(id="views")

    @property
    def view(self) -> Browser[Any]:
        return self._built[self._current[self.tab]]

    def compose_body(self) -> ComposeResult:
        yield Container(self._view_names, self._waiting, id="top")
        yield self._views

    async def on_mount(self) -> None:
        self._show_waiting()
        self._follow()
        await self.action_show_tab(self.tab)

    @work
    async def _follow(self) -> None:
        with self.hooks.bus.subscribe(HooksChanged) as facts:
            async for _ in facts:
                self._show_waiting()

    def _show_waiting(self) -> None:
        number = len(self.hooks.catalog.awaiting_review)
        self._waiting.display = number > 0
        self._waiting.update(ATTENTION.before(f"{number:,} {'needs' if number == 1 else 'need'} review (t)"))

    async def action_show_tab(self, tab: Tab) -> None:
        self.tab = tab
        name = "" if self.has_class("-narrow") else "Extensions ─ "  # the tabs need the whole border
        self.frame.border_title = name + _tab_strip(_TAB_NAMES, tab, "show_tab")
        await self.action_show_view(self._current[tab])

    async def action_show_view(self, name: str) -> None:
        self._current[self.tab] = name
        views = self._makers[self.tab]
        with self.app.batch_update():
            self.report(None)
            names = {view: view for view in views if len(views) > 1}
            self._view_names.update(_tab_strip(names, name, "show_view"))
            if name not in self._built:
                self._built[name] = views[name](self)
                await self._views.mount(self.view)
            for view in self._built.values():
                view.display = view is self.view
            self.view.enter()

    async def action_step_tab(self, step: int) -> None:
        await self.action_show_tab(neighbour(list(_TAB_NAMES), self.tab, step))

    async def action_step_view(self, step: int) -> None:
        await self.action_show_view(neighbour(list(self._makers[self.tab]), self._current[self.tab], step))

    async def on_click(self, event: Click) -> None:
        # Textual's own `@click` would draw the names as links.
        if action := event.style.meta.get("action"):
            await self.run_action(action)

    def action_review(self) -> None:
        self.app.push_screen(TrustReviewScreen(self.hooks), self.report)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "step_view" or len(self._makers[self.tab]) > 1


def _tab_strip(names: Mapping[Any, str], current: str, action: str) -> Content:
    """Names to click on. Brackets mark the current one, since colour may not show."""
    return Content(" ").join(
        (
            Content.styled(f"[{name}]", "bold $text-primary")
            if key == current
            else Content.styled(f" {name} ", f"not bold {MUTED}")
        ).stylize(Style.from_meta({"action": f"{action}({key!r})"}))
        for key, name in names.items()
    )
