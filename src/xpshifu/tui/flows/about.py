"""The app's own actions: help, the palette, themes, and quitting."""

from contextlib import suppress
from itertools import zip_longest

from xpshifu.files.problem import Problem
from xpshifu.tui.actions import GROUPS, Action
from xpshifu.tui.app import Shifu
from xpshifu.tui.dialogs.picker import Item, Picker
from xpshifu.tui.dialogs.reader import Reader
from xpshifu.tui.rows import Row, plain, width_of, wrapped
from xpshifu.tui.themes import theme_files
from xpshifu.user.config import remember

_SIGNS = (
    "Cases: ✓ pass, ✗ wrong answer, ! error, ∞ time-out, · not run, ? hidden from the model.\n"
    "Rounds: ● kept, ○ not kept, × no attempt, ⊘ stopped."
)
_KEYS = 12


async def help(app: Shifu) -> None:
    def group(name: str, actions: list[Action], width: int) -> list[Row]:
        rows: list[Row] = [[(name, "plain bold underline")]]
        for action in actions:
            for number, row in enumerate(wrapped(action.help, width - _KEYS)):
                keys = "" if number else " ".join(app.keymap.keys(action.name))
                rows.append([(keys.ljust(_KEYS), "accent bold"), (plain(row), "plain")])
        return [*rows, []]

    def page(width: int) -> list[Row]:
        column = width // 2 - 1 if width >= 110 else width
        groups = [group(name, actions, column) for name, actions in _available(app).items()]
        rows = [row for each in groups for row in each]
        if column < width:
            half = min(range(1, len(groups)), key=lambda i: abs(2 * sum(map(len, groups[:i])) - len(rows)))
            pairs = zip_longest(
                rows[: sum(map(len, groups[:half]))], rows[sum(map(len, groups[:half])) :], fillvalue=()
            )
            rows = [[*left, (" " * (column + 2 - width_of(left)), "plain"), *right] for left, right in pairs]
        return [*rows, *wrapped(_SIGNS, width, "muted")]

    await app.ask(Reader("Keys", page))


async def palette(app: Shifu) -> None:
    actions = [action for group in _available(app).values() for action in group if action.name != "palette"]
    items = [
        Item(each.name, each.name.replace("_", " "), f"{app.keymap.key(each.name):6} {each.help}") for each in actions
    ]
    name = await app.ask(Picker("Actions", items, filter="what do you want to do?"))
    if name and (work := app.flow_of(name)(app)):
        await work


async def theme(app: Shifu) -> None:
    wardrobe = app.wardrobe
    before, names = wardrobe.name, list(theme_files())

    def try_on(name: str) -> None:
        with suppress(Problem):
            wardrobe.wear(name)

    at = names.index(before) if before in names else 0
    name = await app.ask(
        Picker("Theme", [Item(each, each) for each in names], at=at, on_move=try_on).add_class("clear")
    )
    try_on(before)
    if name:
        wardrobe.wear(name)
        remember(theme=name)


def quit(app: Shifu) -> None:
    app.exit()


def _available(app: Shifu) -> dict[str, list[Action]]:
    mode = app.workbench.mode
    groups = {name: [action for action in actions if mode in action.modes] for name, actions in GROUPS.items()}
    return {name: actions for name, actions in groups.items() if actions}
