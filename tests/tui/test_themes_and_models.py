import pytest
from msgspec.structs import astuple

from kit import RIGHT, WRONG, fails, fenced, says
from xpshifu.tui.themes import load_colours, theme_files
from xpshifu.user.config import config_path, load_config
from xpshifu.user.keys import key_for


def contrast(first, second):
    """As WCAG 2 defines it."""

    def luminance(colour):
        parts = [part / 255 for part in bytes.fromhex(colour[1:])]
        linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    return max(luminance(first), luminance(second)) / min(luminance(first), luminance(second))


@pytest.mark.parametrize(
    ("name", "least"), [("dark", 4.5), ("light", 4.5), ("colour-blind", 4.5), ("high-contrast", 7)]
)
def test_each_shipped_theme_is_readable(name, least):
    theme = load_colours(name)
    inks = (theme.text, theme.muted, theme.accent, theme.good, theme.bad, theme.warning, *astuple(theme.code))
    assert (
        min(contrast(ink, paper) for ink in inks for paper in (theme.background, theme.added, theme.removed)) >= least
    )


def background(user):
    return user.app.stage.cases.rich_style.bgcolor.name


async def test_a_theme_is_tried_on_while_choosing_and_remembered(opened, folder):
    async with opened(folder) as user:
        await user.press("T G")
        assert background(user) == load_colours("light").background
        await user.press("escape")
        assert background(user) == load_colours("dark").background
        await user.press("T G enter")
    async with opened(folder) as user:
        assert background(user) == load_colours("light").background


async def test_a_users_theme_reloads_when_saved_and_a_mistake_in_it_is_said(opened, folder, user_home):
    (user_home / "themes").mkdir()
    (mine := user_home / "themes/mine.yaml").write_text('background: "#101010"\ncode: {keyword: "#ffffff"}\n')
    config_path().write_text("theme: mine\n")
    assert "mine" in theme_files()
    async with opened(folder) as user:
        assert background(user) == "#101010"
        mine.write_text("background: #202020\n")
        await user.sees("mine.yaml:1: background has no value")
        mine.write_text('background: "#202020"\n')
        user.app.wardrobe.reload()
        await user.settle()
        assert background(user) == "#202020"


async def test_the_model_screen_lists_tests_switches_and_remembers(opened, folder, server):
    server.answers = [says("OK"), says(fenced(RIGHT))]
    listing, server.models = server.models, fails(401, "who are you")
    async with opened(folder, WRONG) as user:
        await user.press("space space m G enter")
        await user.type(server.url)
        await user.press("ctrl+s")
        await user.sees("wants a key")
        server.models = listing
        await user.type("sk-typed-key")
        assert "sk-typed" not in user.text
        await user.press("enter")
        await user.sees("big")
        await user.press("s m enter")
        await user.sees("answered in")
        await user.press("space")
        assert [each.model for each in user.state.rounds] == ["scripted", "small"]
        assert "GREEN" in user.text
        assert "sk-typed" not in user.app.workbench.live.journal.path.read_text() + config_path().read_text()
    assert (load_config().model, load_config().base_url, key_for(server.url, load_config())) == (
        "small",
        server.url,
        "sk-typed-key",
    )
