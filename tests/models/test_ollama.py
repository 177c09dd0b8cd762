"""A loopback server that answers as Ollama 0.24 does."""

from contextlib import aclosing

import pytest

from kit import RIGHT, WRONG, calls, fenced, says, to_green
from xpshifu.models import endpoint, ollama
from xpshifu.models.endpoint import Endpoint
from xpshifu.models.model import Finish, ModelProblem, Request, Retry, Tokens

STOP = 'stop                           "<|im_end|>"'


def shown(parameters=STOP):
    return 200, {"parameters": parameters, "details": {"family": "llama"}}, {}


def line(content="", **more):
    return {"model": "small", "message": {"role": "assistant", "content": content, **more}, "done": False}


def done(reason="stop"):
    return line() | {"done": True, "done_reason": reason, "prompt_eval_count": 70, "eval_count": 30}


@pytest.fixture
def model(server, monkeypatch):
    monkeypatch.setattr(ollama, "PORT", server.server_port)
    monkeypatch.setattr(endpoint, "PAUSES", (0,))
    return Endpoint("small", server.url, None)


async def heard(model, request=None):
    async with aclosing(model):
        return [part async for part in model.stream(request or Request("", "Hello", 0.8, 50, seed=7))]


async def test_code_is_asked_for_with_no_penalty_and_the_model_is_looked_up_once(sessions, folder, server, model):
    server.answers = [shown(), [line(fenced(WRONG)), done()], [*map(line, fenced(RIGHT)), done()]]
    state = await to_green(sessions(folder, model=model))
    assert (state.status, state.spent.tokens_in, state.spent.tokens_out) == ("green", 140, 60)
    assert server.paths == ["/api/show", "/api/chat", "/api/chat"]
    assert server.requests[1]["options"] == {"repeat_penalty": 1, "top_p": 1, "temperature": 0, "num_predict": 4096}


async def test_the_seed_reasoning_and_a_cut_off_all_carry_over(server, model):
    server.answers = [shown(), [line(thinking="Hm."), line("Hi"), done("length")]]
    assert await heard(model) == [Tokens("", "Hm."), Tokens("Hi"), Finish("length", 70, 30)]
    assert server.requests[1]["options"]["seed"] == 7


@pytest.mark.parametrize(
    "answer",
    [
        shown(f"{STOP}\nrepeat_penalty                 1.05"),
        (404, "404 page not found", {}),
        (200, {"choices": []}, {}),
        (200, "not JSON", {}),
    ],
)
async def test_a_models_own_penalty_or_another_server_on_the_port_keeps_to_chat_completions(server, model, answer):
    server.answers = [answer, says("Hi")]
    assert await heard(model) == [Tokens("Hi"), Finish("stop", 100, 20)]
    assert server.paths == ["/api/show", "/v1/chat/completions"]


async def test_a_server_on_another_port_is_asked_nothing_more(server):
    server.answers = [says("Hi")]
    await heard(Endpoint("small", server.url, None))
    assert server.paths == ["/v1/chat/completions"]


@pytest.mark.parametrize(
    "more",
    [
        {"tools": ({"type": "function", "function": {"name": "add"}},)},
        {"shape": {"type": "object"}},
        {"turns": ({"role": "tool", "content": "3", "tool_call_id": "call_0"},)},
    ],
)
async def test_tools_and_schemas_keep_to_chat_completions(server, model, more):
    server.answers = [calls(("add", {}))]
    await heard(model, Request("", "Hello", 0, 50, **more))
    assert server.paths == ["/v1/chat/completions"]


@pytest.mark.parametrize(
    ("broken", "cause"),
    [([line("H"), {"error": "the runner died"}], "the runner died"), ([line("H")], "broke off")],
)
async def test_a_reply_that_fails_midway_is_retried_and_then_explained(server, model, broken, cause):
    server.answers = [shown(), broken, [line("Hi"), done()], broken]
    async with aclosing(model):
        parts = [part async for part in model.stream(Request("", "Hello", 0, 50))]
        assert [type(part) for part in parts] == [Tokens, Retry, Tokens, Finish]
        with pytest.raises(ModelProblem, match=cause):
            await heard(model)
