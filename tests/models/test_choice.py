import pytest

from xpshifu.files.problem import Problem
from xpshifu.models.choice import Choice, choose
from xpshifu.user.config import Config
from xpshifu.user.keys import environment_without_keys, key_for, save_key

FLAG, ENVIRONMENT, CONFIG = (f"http://127.0.0.1:{port}/v1" for port in (1, 2, 3))


def test_flags_then_environment_then_config_then_embedded(monkeypatch):
    config = Config(model="c", base_url=CONFIG)
    assert choose(Config()) == Choice("local")
    assert choose(config) == Choice("c", CONFIG)
    monkeypatch.setenv("MODEL_NAME", "e")
    monkeypatch.setenv("OPENAI_BASE_URL", ENVIRONMENT)
    assert choose(config) == Choice("e", ENVIRONMENT)
    assert choose(config, "f") == Choice("f", ENVIRONMENT)
    assert choose(config, "f", FLAG + "/") == Choice("f", FLAG)
    assert choose(config, "local:org/name") == Choice("local:org/name")


def test_a_key_alone_chooses_no_endpoint(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "k")
    assert choose(Config()) == Choice("local")


@pytest.mark.parametrize(
    ("name", "url", "message"),
    [
        ("m", None, "say where m is served"),
        (None, FLAG, "say which model"),
        ("m", "localhost:1", "must be a URL"),
        ("m", "http://a:b@127.0.0.1:1", "password"),
    ],
)
def test_half_a_choice_says_what_is_missing(name, url, message):
    with pytest.raises(Problem, match=message):
        choose(Config(), name, url)


def test_a_key_goes_only_to_the_host_that_it_was_given_for(monkeypatch, user_home):
    config = Config(base_url=CONFIG, api_key_env="MY_TOKEN")
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    monkeypatch.setenv("MY_TOKEN", "for-config")
    assert [key_for(url, config) for url in (FLAG, ENVIRONMENT, CONFIG)] == [None, None, "for-config"]
    monkeypatch.setenv("OPENAI_BASE_URL", ENVIRONMENT)
    save_key(FLAG, "saved")
    assert [key_for(url, config) for url in (FLAG, ENVIRONMENT)] == ["saved", "for-openai"]
    assert (user_home / "keys.json").stat().st_mode & 0o077 == 0
    assert not {"for-openai", "for-config"} & set(environment_without_keys(config).values())
