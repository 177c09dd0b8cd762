"""The one table of actions. The keys, the key line, the help, the palette and docs/keys.md all come from it."""

import unicodedata
from collections.abc import Mapping
from typing import Literal, NamedTuple

from xpshifu.files.problem import Problem, unknown
from xpshifu.user.config import config_path

Mode = Literal["task", "replay", "both"]


class Action(NamedTuple):
    """`flow` is a module of `tui.flows`, whose function of the action's name does it."""

    name: str
    keys: str
    label: str
    help: str
    flow: str
    mode: Mode = "task"


GROUPS: dict[str, tuple[Action, ...]] = {
    "The loop": (
        Action("step", "space", "step", "do the next thing, which the line above the keys names", "loop"),
        Action("go", "g", "go", "make rounds until green, within the budget", "loop"),
        Action("run", "r", "run", "run the cases again", "loop"),
        Action("keep", "K", "keep", "keep the candidate, though the cases say no; overrule a suspicion", "loop"),
        Action("hint", "f", "hint", "give a hint for the next round", "prompts"),
        Action("prompt", "p", "prompt", "see the next request, and change it once", "prompts"),
        Action("templates", "P", "templates", "change a prompt for the whole task", "prompts"),
        Action("stop", "escape", "stop", "stop what is running; leave a past round, a zoom or a search", "loop"),
    ),
    "Deciding": (
        Action("draft", "d", "draft", "have the model draft cases, or open a saved test-plan.json", "deciding"),
        Action("probe", "b", "probe", "probe a green for what the cases leave open", "deciding"),
        Action("review", "w", "questions", "answer the open questions; each answer becomes a case", "deciding"),
        Action("refactor", "R", "refactor", "refactor green code", "deciding"),
    ),
    "Teams": (
        Action("team", "M", "team", "have a team do the work, or the model alone", "teams"),
        Action("amend", "A", "amend", "edit the plan or a report before the next role reads it", "teams"),
    ),
    "Editing": (
        Action("add", "a", "add", "add cases: one line each, doctest lines or YAML", "editing"),
        Action("clone", "c", "clone", "add a case, starting from this one", "editing"),
        Action("delete", "x", "delete", "delete this case", "editing"),
        Action("edit", "e", "edit", "edit the spec, this case, the code or the blackboard, by the focus", "panes"),
        Action("editor", "E", "$EDITOR", "edit the pane's file in your own editor", "panes"),
        Action("import_cases", "I", "import", "add cases from JSON, doctests or simple asserts", "sharing"),
        Action("export", "X", "export", "write the cases as a plain pytest or node:test file", "sharing"),
        Action("settings", "S", "settings", "edit xpshifu.yaml", "editing"),
        Action("undo", "z", "undo", "undo the last round or edit", "rounds"),
        Action("redo", "Z", "redo", "redo it", "rounds"),
    ),
    "Rounds": (
        Action("earlier", "[", "earlier", "view the round before", "rounds"),
        Action("later", "]", "later", "view the round after, or the latest in full", "rounds"),
        Action("back", "enter", "go back", "go back to the round in view: its code, with today's cases", "rounds"),
        Action("restore", "B", "restore all", "go back to it with its spec, cases and prompts too", "rounds"),
        Action("tree", "t", "tree", "see every round as a tree, and compare any two", "rounds", "both"),
        Action("diff", "v", "diff", "show the code as a diff", "panes", "both"),
    ),
    "Replay": (
        Action("play", "space", "play", "play or pause", "replay", "replay"),
        Action("forward", ".", "step", "one step on", "replay", "replay"),
        Action("backward", ",", "back", "one step back", "replay", "replay"),
        Action("next_round", "]", "next round", "to the end of the next round", "replay", "replay"),
        Action("previous_round", "[", "previous round", "to the end of the round before", "replay", "replay"),
        Action("seek", "s", "seek", "go to the start, the end or any round", "replay", "replay"),
        Action("faster", ">", "faster", "play faster", "replay", "replay"),
        Action("slower", "<", "slower", "play slower", "replay", "replay"),
        Action(
            "revive", "C", "continue here", "make a live task from this moment, in a new folder", "replay", "replay"
        ),
        Action("leave", "escape", "leave", "leave the replay", "replay", "replay"),
    ),
    "Panes": (
        Action("spec", "1", "spec", "focus the spec", "panes", "both"),
        Action("cases", "2", "cases", "focus the cases", "panes", "both"),
        Action("code", "3", "code", "focus the code", "panes", "both"),
        Action("log", "4", "log", "focus the log", "panes", "both"),
        Action("blackboard", "5", "blackboard", "focus a team's blackboard", "panes", "both"),
        Action("next_pane", "tab", "pane", "focus the next pane", "panes", "both"),
        Action("previous_pane", "shift+tab", "pane", "focus the pane before", "panes", "both"),
        Action("down", "j down", "down", "move down", "panes", "both"),
        Action("up", "k up", "up", "move up", "panes", "both"),
        Action("left", "h left", "left", "scroll left", "panes", "both"),
        Action("right", "l right", "right", "scroll right", "panes", "both"),
        Action("page_down", "} pagedown", "page down", "move down a page", "panes", "both"),
        Action("page_up", "{ pageup", "page up", "move up a page", "panes", "both"),
        Action("top", "^ home", "top", "move to the top", "panes", "both"),
        Action("bottom", "G end", "bottom", "move to the bottom", "panes", "both"),
        Action("search", "/", "search", "search the pane", "panes", "both"),
        Action("next_match", "n", "next", "go to the next match", "panes", "both"),
        Action("previous_match", "N", "previous", "go to the match before", "panes", "both"),
        Action("zoom", "+", "zoom", "give the pane the whole screen, or take it back", "panes", "both"),
        Action("copy", "y", "copy", "copy the pane's text, or this case", "panes", "both"),
    ),
    "The app": (
        Action("sessions", "o", "sessions", "replay, reopen or start a session", "sessions"),
        Action("report", "W", "report", "write the session up, as Markdown or HTML", "sessions", "both"),
        Action("tasks", "O", "tasks", "open another task, a sample or a new one", "start", "both"),
        Action("model", "m", "model", "choose the model", "model"),
        Action("theme", "T", "theme", "choose the theme", "about", "both"),
        Action("help", "?", "help", "list the keys", "about", "both"),
        Action("palette", ":", "palette", "find any action by name", "about", "both"),
        Action("quit", "q", "quit", "quit; the session is already saved", "about", "both"),
    ),
}
ACTIONS = {action.name: action for group in GROUPS.values() for action in group}
_SHOWN = {"escape": "esc"}


class Keymap:
    def __init__(self, remapped: Mapping[str, str]) -> None:
        """A key that the user gives to one action is taken from any other."""
        from textual.keys import Keys

        named = {"space", *(key.value for key in Keys)}
        for name in remapped.keys() - ACTIONS.keys():
            raise Problem(f"keys: {unknown('action', name, ACTIONS)}", str(config_path()))
        given = {name: [{"esc": "escape"}.get(key, key) for key in keys.split()] for name, keys in remapped.items()}
        for key in (key for keys in given.values() for key in keys if len(key) > 1 and key not in named):
            raise Problem(
                f"keys: {key!r} is not a key. Write one character, or a name such as ctrl+g or f5", str(config_path())
            )
        self._actions: dict[tuple[str, str], Action] = {}
        for action in sorted(ACTIONS.values(), key=lambda action: action.name in given):
            for key in given.get(action.name, action.keys.split()):
                for mode in ("task", "replay") if action.mode == "both" else (action.mode,):
                    if (other := self._actions.pop((mode, key), None)) and other.name in given:
                        raise Problem(
                            f"keys: {key} is given to both {other.name} and {action.name}", str(config_path())
                        )
                    self._actions[mode, key] = action

    def action(self, mode: str, key: str, character: str | None) -> Action | None:
        typed = unicodedata.normalize("NFKC", character or "").strip()  # an input method sends ？ for ?
        return self._actions.get((mode, typed if typed and typed.isprintable() else key))

    def keys(self, name: str) -> list[str]:
        found = (key for (_, key), action in self._actions.items() if action.name == name)
        return [_SHOWN.get(key, key) for key in dict.fromkeys(found)]

    def key(self, name: str) -> str:
        return next(iter(self.keys(name)), f":{name}")
