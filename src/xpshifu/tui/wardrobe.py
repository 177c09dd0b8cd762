"""The theme that the app has on, changed whenever its file is saved."""

import asyncio
import re
from typing import TYPE_CHECKING

from textual.app import App

from xpshifu.files.problem import Problem
from xpshifu.tui.themes import DEFAULT, Colours, Palette, load_colours, shipped_colours, textual_theme

if TYPE_CHECKING:
    from xpshifu.tui.app import Shifu

_POLL_SECONDS = 0.5


class Wardrobe:
    def __init__(self, app: "Shifu", *, colourless: bool) -> None:
        self._app = app
        self._colourless = colourless
        self._worn: Colours | None = None
        self._changes = 0
        self._complaint = ""
        self.name = app.workbench.config.theme
        try:
            self.wear(self.name)
        except Problem:
            self._put_on(shipped_colours(DEFAULT))  # `watch` will say why

    def wear(self, name: str) -> None:
        self._put_on(load_colours(name))
        self.name = name

    def reload(self) -> None:
        complaint = ""
        try:
            self.wear(self.name)
        except Problem as problem:
            complaint = re.sub("`str` matching regex.*", 'a colour such as "#336699"', str(problem))
        if complaint != self._complaint:
            self._complaint = complaint
            self._app.clear_notifications()
            self._app.say(complaint or "the theme is mended", "bad" if complaint else "good")

    async def watch(self) -> None:
        while True:
            self.reload()
            await asyncio.sleep(_POLL_SECONDS)

    def _put_on(self, colours: Colours) -> None:
        if colours == self._worn:
            return
        app, self._worn = self._app, colours
        if self._colourless:
            app.theme = "ansi-dark"
            return
        self._changes += 1  # Textual redraws only for a theme of another name
        app.palette = Palette(colours)
        app.register_theme(textual_theme(f"xpshifu-{self._changes}", colours))
        if app.is_running:
            app.theme = f"xpshifu-{self._changes}"
        else:  # without the redraw that would follow
            app.set_reactive(App.theme, f"xpshifu-{self._changes}")
            app.stylesheet.set_variables(app.get_css_variables())
