"""The one table of actions. The keys, the key line, the help, the palette and docs/keys.md all come from it."""

import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from xpshifu.files.problem import Problem, unknown
from xpshifu.user.config import config_path

# Where an action works: in a task, a replay or a toolbox.
TASK, REPLAY, TOOLS = ("task",), ("replay",), ("tools",)
ANYWHERE = TASK + REPLAY + TOOLS


class Action(NamedTuple):
    """`flow` is a module of `tui.flows`, whose function of the action's name does it."""

    name: str
    keys: str
    label: str
    help: str
    flow: str
    modes: tuple[str, ...] = TASK


GROUPS: dict[str, tuple[Action, ...]] = {
    "The loop": (
        Action("step", "space", "step", "do the next thing, which the line above the keys names", "loop"),
        Action("go", "g", "go", "make rounds until green, within the budget", "loop"),
        Action("run", "r", "run", "run the cases again", "loop"),
        Action("keep", "K", "keep", "keep the candidate, though the cases say no; overrule a suspicion", "loop"),
        Action("hint", "f", "hint", "give a hint for the next round", "prompts"),
        Action("prompt", "p", "prompt", "see the next request, and change it once", "prompts"),
        Action("templates", "P", "templates", "change a prompt for the whole task", "prompts"),
        Action(
            "stop",
            "escape",
            "stop",
            "stop what is running; leave a past round, a zoom or a search",
            "loop",
            TASK + TOOLS,
        ),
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
        Action("undo", "z", "undo", "undo the last round or edit", "rounds", TASK + TOOLS),
        Action("redo", "Z", "redo", "redo it", "rounds", TASK + TOOLS),
    ),
    "Rounds": (
        Action("earlier", "[", "earlier", "view the round before", "rounds"),
        Action("later", "]", "later", "view the round after, or the latest in full", "rounds"),
        Action("back", "enter", "go back", "go back to the round in view: its code, with today's cases", "rounds"),
        Action("restore", "B", "restore all", "go back to it with its spec, cases and prompts too", "rounds"),
        Action("tree", "t", "tree", "see every round as a tree, and compare any two", "rounds", TASK + REPLAY),
        Action("diff", "v", "diff", "show the code as a diff", "panes", TASK + REPLAY),
    ),
    "Replay": (
        Action("play", "space", "play", "play or pause", "replay", REPLAY),
        Action("forward", ".", "step", "one step on", "replay", REPLAY),
        Action("backward", ",", "back", "one step back", "replay", REPLAY),
        Action("next_round", "]", "next round", "to the end of the next round", "replay", REPLAY),
        Action("previous_round", "[", "previous round", "to the end of the round before", "replay", REPLAY),
        Action("seek", "s", "seek", "go to the start, the end or any round", "replay", REPLAY),
        Action("faster", ">", "faster", "play faster", "replay", REPLAY),
        Action("slower", "<", "slower", "play slower", "replay", REPLAY),
        Action("revive", "C", "continue here", "make a live task from this moment, in a new folder", "replay", REPLAY),
        Action("leave", "escape", "leave", "leave the replay", "replay", REPLAY),
    ),
    "Tools": (
        Action("toolbox", "U", "toolbox", "open this task's toolbox, or a new one", "tools"),
        Action("tools_step", "space", "step", "do the next thing in a toolbox", "tools", TOOLS),
        Action("chat", "c", "chat", "say something to the model, which may call the tools", "tools", TOOLS),
        Action("new_chat", "C", "new chat", "start a new chat", "tools", TOOLS),
        Action("new_tool", "d", "new tool", "make a tool from a sentence", "tools", TOOLS),
        Action("open_tool", "enter", "open", "open this tool's task", "tools", TOOLS),
        Action("check_calls", "r", "check", "see which call the model makes for each request", "tools", TOOLS),
        Action("add_request", "a", "add", "add a request to check", "tools", TOOLS),
        Action("edit_tool", "e", "edit", "edit this tool or the requests", "tools", TOOLS),
        Action("tool_editor", "E", "$EDITOR", "the same, in your own editor", "tools", TOOLS),
        Action("note", "S", "note", "edit the note on the tools' domain", "tools", TOOLS),
        Action("describe", "i", "describe", "have the model fill in missing descriptions", "tools", TOOLS),
        Action("schema", "v", "schema", "show this tool's schema, or its code", "tools", TOOLS),
        Action("permissions", "p", "permissions", "grant or take back what this tool asks for", "tools", TOOLS),
    ),
    "Panes": (
        Action("spec", "1", "spec", "focus the spec, or a toolbox's tools", "panes", ANYWHERE),
        Action("cases", "2", "cases", "focus the cases, or a toolbox's requests", "panes", ANYWHERE),
        Action("code", "3", "code", "focus the code", "panes", ANYWHERE),
        Action("log", "4", "log", "focus the log, or a toolbox's chat", "panes", ANYWHERE),
        Action("blackboard", "5", "blackboard", "focus a team's blackboard", "panes", TASK + REPLAY),
        Action("next_pane", "tab", "pane", "focus the next pane", "panes", ANYWHERE),
        Action("previous_pane", "shift+tab", "pane", "focus the pane before", "panes", ANYWHERE),
        Action("down", "j down", "down", "move down", "panes", ANYWHERE),
        Action("up", "k up", "up", "move up", "panes", ANYWHERE),
        Action("left", "h left", "left", "scroll left", "panes", ANYWHERE),
        Action("right", "l right", "right", "scroll right", "panes", ANYWHERE),
        Action("page_down", "} pagedown", "page down", "move down a page", "panes", ANYWHERE),
        Action("page_up", "{ pageup", "page up", "move up a page", "panes", ANYWHERE),
        Action("top", "^ home", "top", "move to the top", "panes", ANYWHERE),
        Action("bottom", "G end", "bottom", "move to the bottom", "panes", ANYWHERE),
        Action("search", "/", "search", "search the pane", "panes", ANYWHERE),
        Action("next_match", "n", "next", "go to the next match", "panes", ANYWHERE),
        Action("previous_match", "N", "previous", "go to the match before", "panes", ANYWHERE),
        Action("zoom", "+", "zoom", "give the pane the whole screen, or take it back", "panes", ANYWHERE),
        Action("copy", "y", "copy", "copy the pane's text, or this case", "panes", ANYWHERE),
    ),
    "The app": (
        Action("sessions", "o", "sessions", "replay, reopen or start a session", "sessions"),
        Action("report", "W", "report", "write the session up, as Markdown or HTML", "sessions", TASK + REPLAY),
        Action("tasks", "O", "tasks", "open another task, a sample or a new one", "start", ANYWHERE),
        Action("model", "m", "model", "choose the model", "model", TASK + TOOLS),
        Action("theme", "T", "theme", "choose the theme", "about", ANYWHERE),
        Action("help", "?", "help", "list the keys", "about", ANYWHERE),
        Action("palette", ":", "palette", "find any action by name", "about", ANYWHERE),
        Action("quit", "q", "quit", "quit; the session is already saved", "about", ANYWHERE),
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
                for mode in action.modes:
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
