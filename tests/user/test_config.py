import pytest

from xpshifu.files.problem import Problem
from xpshifu.user.config import Config, config_path, load_config, remember


def test_the_config_is_in_the_platforms_usual_place(monkeypatch, tmp_path):
    monkeypatch.delenv("XPSHIFU_HOME")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    assert (config_path(), load_config()) == (tmp_path / "xpshifu/config.yaml", Config())


def test_remembering_a_choice_changes_only_that_value():
    config_path().write_text("# mine\ntheme: dark  # for now\nmax_calls: 3")
    remember(theme="light", model="a: b", base_url=None)
    assert config_path().read_text() == '# mine\ntheme: "light"  # for now\nmax_calls: 3\nmodel: "a: b"'
    assert load_config() == Config(theme="light", model="a: b", max_calls=3)


def test_a_mistake_in_the_config_has_its_line():
    config_path().write_text("theme: dark\nmax_calls: many\n")
    with pytest.raises(Problem, match=r"config.yaml:2: max_calls: expected `int`"):
        load_config()
