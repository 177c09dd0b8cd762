"""The floor for launch time: four empty panes, and nothing else."""

from textual.app import App
from textual.widgets import Static


class Bare(App):
    CSS = "Screen { layout: grid; grid-size: 2; } Static { border: round white; height: 1fr; }"

    def compose(self):
        yield from (Static(f"pane {number}") for number in range(1, 5))


Bare().run()
