from contextlib import aclosing

import pytest

from kit import rounds
from xpshifu.models.embedded import Embedded
from xpshifu.models.model import Finish, ModelProblem, Request, Tokens, TooLong
from xpshifu.models.weights import at_hand, first_on_hub
from xpshifu.user.config import Config

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"


async def test_weights_that_cannot_be_had_get_a_message_with_the_way_out(monkeypatch):
    pytest.importorskip("mistralrs")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(ModelProblem, match=r"found no safetensors weights for no/such-model.*local:FOLDER"):
        await Embedded("no/such-model", Config()).prepare(lambda doing, done: None)


def test_the_first_model_that_is_whole_is_taken(tmp_path):
    for name, shards in {"half": ["model-00001-of-00002"], "whole": ["model"]}.items():
        (tmp_path / name).mkdir()
        for file in (
            "config.json",
            "tokenizer.json",
            "tokenizer_config.json",
            *(f"{each}.safetensors" for each in shards),
        ):
            (tmp_path / name / file).touch()
    assert at_hand([str(tmp_path / name) for name in ("none", "half", "whole")])[1] == tmp_path / "whole"


@pytest.mark.embedded
async def test_the_embedded_model_runs_for_real(sessions, folder):
    try:
        at_hand([SMALLEST]) or first_on_hub([SMALLEST])
    except ModelProblem as problem:
        pytest.skip(f"the hub refuses: {problem}")
    model = Embedded(SMALLEST, Config())
    state = await rounds(sessions(folder, model=model))
    assert (state.model, len(state.rounds)) == ("SmolLM2-135M-Instruct", 1)
    assert "def " in state.rounds[0].reply

    async with aclosing(model.stream(Request("", "Count from 1 to 500.", 0, 2000))) as stopped:
        assert isinstance(await anext(stopped), Tokens)
    parts = [part async for part in model.stream(Request("", "Tell a long story.", 0, 5))]
    assert (type(parts[-1]), parts[-1].reason, parts[-1].tokens_out) == (Finish, "length", 5)
    with pytest.raises(TooLong):
        await anext(model.stream(Request("", "word " * 20_000, 0, 5)))
