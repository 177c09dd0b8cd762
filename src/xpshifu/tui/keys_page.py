"""docs/keys.md, written from the table of actions. `make docs` runs this."""

from xpshifu.tui.actions import GROUPS, Keymap

_HEAD = """\
# Keys

Panes are read-only and typing happens in dialogs, so plain letters are keys. `?` lists them, and `:` finds any by
name. To remap one, give its name under `keys:` in the [config](config.md).
"""
_TAIL = """
## In a dialog

| key | does |
|---|---|
| `ctrl+s` | save; where one line is enough, `enter` does too and `ctrl+j` starts another |
| `ctrl+o` | edit the text in `$VISUAL` or `$EDITOR` |
| `esc` | leave; an edit that was not saved is kept for the next try, until you quit |
| `v` in the tree | mark a round; moving then compares it with the one under the cursor |

The mouse focuses and scrolls panes, chooses from lists, and works the timeline, the replay bar and the key line.
Hold shift to select text as your terminal does. `y` copies through the terminal (OSC 52), which some do not allow.
"""


def page() -> str:
    keymap, tables = Keymap({}), []
    for group, actions in GROUPS.items():
        rows = (
            f"| {' '.join(f'`{key}`' for key in keymap.keys(each.name))} | {each.name} | {each.help} |\n"
            for each in actions
        )
        tables.append(f"\n## {group}\n\n| key | name | does |\n|---|---|---|\n{''.join(rows)}")
    return _HEAD + "".join(tables) + _TAIL


if __name__ == "__main__":
    print(page(), end="")
