"""Themes: small YAML files, shipped or the user's own, as styles for the panes and colours for Textual."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import asdict
from rich.style import Style
from textual.theme import Theme

from xpshifu.files import text, yaml_nodes
from xpshifu.files.problem import Problem, unknown
from xpshifu.user.places import config_folder, shipped

DEFAULT = "dark"
Colour = Annotated[str, Meta(pattern="^#[0-9a-fA-F]{6}$")]


class CodeColours(Struct, frozen=True, forbid_unknown_fields=True):
    keyword: Colour
    name: Colour
    builtin: Colour
    string: Colour
    number: Colour
    comment: Colour


class Colours(Struct, frozen=True):
    dark: bool
    background: Colour
    surface: Colour
    selection: Colour
    border: Colour
    text: Colour
    muted: Colour
    accent: Colour
    good: Colour
    bad: Colour
    warning: Colour
    added: Colour
    removed: Colour
    code: CodeColours


def theme_files() -> dict[str, Path]:
    folders = (shipped("themes"), config_folder() / "themes")
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.y*ml"))}


def load_colours(name: str) -> Colours:
    """What a user's theme leaves out comes from the shipped dark or light one."""
    files = theme_files()
    if name not in files:
        raise Problem(unknown("theme", name, files))
    root = _parsed(files[name])
    if isinstance(root.value, dict) and files[name].parent != shipped("themes"):
        for key in (key for key, value in root.value.items() if value is None):
            raise Problem(f'{key} has no value. A colour needs quotes: "#336699"', str(files[name]), root.line_of(key))
        base = _parsed(shipped("themes") / f"{DEFAULT if root.value.get('dark', True) else 'light'}.yaml").value
        code = root.value.get("code", {})
        root.value = base | root.value | {"code": base["code"] | code if isinstance(code, dict) else code}
    return yaml_nodes.convert(root, Colours, str(files[name]))


def shipped_colours(name: str) -> Colours:
    return yaml_nodes.convert(_parsed(shipped("themes") / f"{name}.yaml"), Colours, name)


def _parsed(path: Path) -> yaml_nodes.Node:
    return yaml_nodes.parse(text.read(path) or "", str(path))


class Palette(dict[str, Style]):
    """Styles by name. Several names with spaces between them are laid over each other."""

    def __init__(self, colours: Colours | None) -> None:
        """None is for NO_COLOR."""
        if colours is None:
            plain = (
                "plain",
                "good",
                "warning",
                "added",
                "removed",
                "surface",
                "border",
                *CodeColours.__struct_fields__,
            )
            self.update(dict.fromkeys(plain, Style()))
            self.update(muted=Style(dim=True), accent=Style(bold=True), bad=Style(bold=True))
            self["selection"] = Style(reverse=True)
        else:
            named = asdict(colours) | asdict(colours.code) | {"plain": colours.text}
            inks = ("plain", "muted", "accent", "good", "bad", "warning", "border", *CodeColours.__struct_fields__)
            self.update({name: Style(color=named[name]) for name in inks})
            self.update({name: Style(bgcolor=named[name]) for name in ("surface", "selection", "added", "removed")})
        self.update(bold=Style(bold=True), reverse=Style(reverse=True), underline=Style(underline=True))

    def __missing__(self, names: str) -> Style:
        self[names] = sum((self.get(name, Style()) for name in names.split()), Style())
        return self[names]


def textual_theme(name: str, colours: Colours) -> Theme:
    selection = {"input-selection-background": colours.selection, "input-cursor-background": colours.text}
    return Theme(
        name,
        primary=colours.accent,
        accent=colours.accent,
        success=colours.good,
        error=colours.bad,
        warning=colours.warning,
        foreground=colours.text,
        background=colours.background,
        surface=colours.surface,
        panel=colours.surface,
        dark=colours.dark,
        variables={
            "border-blurred": colours.border,
            "border": colours.accent,
            "text-muted": colours.muted,
            **selection,
        },
    )
