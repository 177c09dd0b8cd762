"""The real SDK against a loopback server."""

import asyncio
from contextlib import aclosing

import pytest

from kit import RIGHT, TWICE, WRONG, chunk, fails, fenced, make_task, rounds, says, to_green, usage
from xpshifu.models import endpoint
from xpshifu.models.endpoint import Endpoint
from xpshifu.models.model import Finish, ModelProblem, Request, Retry, Tokens, ToolCall, TooLong
from xpshifu.state.records import newest_first
from xpshifu.user.config import Config, Price

KEY = "sk-very-secret-key"
GOOD = says(fenced(RIGHT))


@pytest.fixture
def session(sessions, server, folder):
    return sessions(folder, model=Endpoint("small", server.url, KEY))


async def test_a_streamed_reply_goes_green_through_chat_completions_alone(session, server):
    server.answers = [
        [
            {"choices": []},
            *(chunk(letter) for letter in fenced(RIGHT)[:-9]),
            chunk(fenced(RIGHT)[-9:], "stop"),
            usage(70, 30),
        ]
    ]
    state = await to_green(session)
    assert (state.status, state.spent.tokens_in, state.spent.tokens_out, state.spent.estimated) == (
        "green",
        70,
        30,
        False,
    )
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert server.requests[0].keys() == {"model", "messages", "stream", "stream_options", "temperature", "max_tokens"}


async def test_without_usage_the_tokens_are_marked_as_estimates(session, server):
    server.answers = [[chunk(fenced(RIGHT), "stop")]]
    spent = (await to_green(session)).spent
    assert spent.tokens_in > 0 < spent.tokens_out
    assert str(spent).startswith("~")


async def test_empty_events_parts_of_content_and_a_bare_done_are_all_read(session, server):
    server.answers = [["", "null", chunk([{"type": "text", "text": f"{fenced(RIGHT)}\nThat\u2028is all."}])]]
    assert ((await to_green(session)).status, len(server.requests)) == ("green", 1)


async def test_retries_come_out_of_the_token_budget(session, server):
    server.answers = [[*(chunk(f"w{n} ") for n in range(900)), "die"]]
    assert (await to_green(session, tokens=1200)).spent.tokens < 1300


async def test_a_server_that_does_not_stream_is_read_too(session, server):
    server.answers = [(200, {"choices": [{"message": {"content": fenced(RIGHT)}, "finish_reason": "stop"}]}, {})]
    assert (await to_green(session)).status == "green"


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
async def test_reasoning_is_kept_apart_and_never_becomes_code(session, server, field):
    server.answers = [[chunk(**{field: fenced(RIGHT)}), *says("No idea.")]]
    (only,) = (await rounds(session)).rounds
    assert (only.outcome, only.reasoning) == ("failed", fenced(RIGHT))


async def test_cost_comes_from_the_endpoint_or_else_the_users_prices(sessions, server, folder):
    server.answers = [[*says(fenced(WRONG))[:-1], usage(100, 20, cost=0.5)], says(fenced(WRONG))]
    session = sessions(
        folder, model=Endpoint("small", server.url, None), config=Config(prices={"small": Price(1000, 5000)})
    )
    assert [each.cost.dollars for each in (await rounds(session, 2)).rounds] == [0.5, 0.2]


@pytest.mark.parametrize(
    ("option", "message", "instead"),
    [
        ("max_tokens", "'max_tokens' is not supported. Use 'max_completion_tokens' instead.", "max_completion_tokens"),
        ("max_tokens", "max_tokens is too large", "model"),
        ("temperature", "'temperature' does not support 0 with this model", "model"),
        ("stream_options", "Extra inputs are not permitted: stream_options", "model"),
    ],
)
async def test_a_refused_option_is_dropped_once_and_for_good(session, server, option, message, instead):
    server.answers = [lambda request: fails(400, message) if option in request else says(fenced(WRONG))]
    state = await rounds(session, 2)
    assert [option in request for request in server.requests] == [True, False, False]
    assert instead in server.requests[-1]
    assert [each.outcome for each in state.rounds] == ["candidate"] * 2


async def test_a_server_that_refuses_stop_and_n_never_has_cause_to(session, server):
    server.answers = [says(fenced(WRONG)), lambda request: fails(400, "no") if {"stop", "n"} & request.keys() else GOOD]
    assert (await to_green(session)).status == "green"
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (fails(401, f"Incorrect API key provided: {KEY}"), "refused the key.*OPENAI_API_KEY"),
        (fails(404, "model not found"), "has no model 'small'.*xpshifu doctor"),
        (fails(429, "quota", code="insufficient_quota"), "out of credit"),
        (fails(400, "something else"), "refused the request: something else"),
        ((307, {}, {"Location": "/elsewhere"}), "redirects"),
        ((200, "<html>", {"Content-Type": "text/html"}), "does not answer as OpenAI's API does"),
        (["{not json"], "does not answer as OpenAI's API does"),
        ([{"choices": "none"}], "does not answer as OpenAI's API does"),
    ],
)
async def test_a_lasting_failure_gets_a_plain_message_and_no_retry(session, server, answer, message):
    server.answers = [answer]
    with pytest.raises(ModelProblem, match=message) as raised:
        await to_green(session)
    assert len(server.requests) == 1
    assert KEY not in str(raised.value) + session.journal.path.read_text()
    assert session.state.open_round is None


TROUBLES = {
    "429": (fails(429, "slow down", {"Retry-After": "0"}), "limits the rate"),
    "503": (fails(503, "busy"), "the server failed"),
    "a stream that dies": ([chunk(fenced(TWICE)[:30]), "die"], "broke off"),
    "a stream that just ends": ([chunk(TWICE), "end"], "broke off"),
    "an error in the stream": ([chunk("```"), {"error": {"message": "overloaded"}}], "overloaded"),
    "a stall": ([chunk("```"), "hang"], "sent nothing for"),
}


@pytest.mark.parametrize(("answer", "cause"), TROUBLES.values(), ids=TROUBLES)
async def test_a_passing_failure_is_retried_in_view_and_only_so_often(session, server, monkeypatch, answer, cause):
    monkeypatch.setattr(endpoint, "STALL_SECONDS", 0.25 if "nothing" in cause else 60)
    server.answers = [answer]
    with pytest.raises(ModelProblem, match=f"{cause}.*after 4 tries"):
        await to_green(session)
    assert len(server.requests) == 4
    assert not (session.folder.path / "maths.py").exists()
    server.answers = [answer, GOOD]
    state = await to_green(session)
    assert (state.status, state.rounds[-1].reply) == ("green", fenced(RIGHT))
    assert cause in next(newest_first(state.log)).text


async def test_a_server_that_is_not_there_says_so(sessions, server, folder):
    server.shutdown()
    server.server_close()
    with pytest.raises(ModelProblem, match=r"cannot connect to .* Start the server"):
        await to_green(sessions(folder, model=Endpoint("small", server.url, None)))


async def test_stopping_hangs_up_on_the_server_and_keeps_what_came(session, server):
    server.answers = [[chunk("```python\n"), "hang"]]
    heard = asyncio.Event()
    session.listeners.append(lambda _: session.state.live.reply and heard.set())
    job = asyncio.create_task(to_green(session))
    await heard.wait()
    job.cancel()
    await asyncio.wait([job])
    assert await asyncio.to_thread(server.hung_up.wait, 20)
    assert (session.state.rounds[0].outcome, session.state.rounds[0].reply) == ("stopped", "```python\n")


def sizes(server):
    return [len(request["messages"][-1]["content"]) for request in server.requests]


@pytest.fixture
def wordy(tmp_path, sessions, server):
    context = "".join(f"def helper{n}(x):\n" + "    x += 1  # one more\n" * 40 for n in range(30))
    folder = make_task(
        tmp_path / "wordy", xpshifu_yaml="target: maths.py\nentry: double\ncontext: big.py\n", big_py=context
    )
    return sessions(folder, model=Endpoint("small", server.url, None))


async def test_a_prompt_refused_as_too_long_is_cut_and_never_sent_again(wordy, server):
    server.answers = [
        lambda _: fails(400, "This model's maximum context length is 4096 tokens") if sizes(server)[-1] > 9000 else GOOD
    ]
    assert (await to_green(wordy)).status == "green"
    assert len(server.requests) == 2
    assert "def helper29(x): ..." in server.requests[1]["messages"][-1]["content"]


async def test_a_prompt_that_cannot_be_cut_enough_ends_with_the_way_out(wordy, server):
    server.answers = [fails(400, "prompt is too long")]
    with pytest.raises(ModelProblem, match="even the shortest prompt"):
        await to_green(wordy)
    assert sizes(server) == sorted(set(sizes(server)), reverse=True)


async def test_a_silently_truncated_prompt_is_noticed_and_cut(wordy, server):
    server.answers = [[*says(fenced(WRONG))[:-1], usage(2048, 20)], GOOD]
    await to_green(wordy)
    assert sizes(server)[1] < 2048 * 3 < sizes(server)[0]


async def test_headers_meant_for_openai_go_nowhere_else(session, server, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-mine")
    server.answers = [GOOD]
    await to_green(session)
    assert "org-mine" not in str(server.headers[0])


async def parts_from(server, *answers):
    server.answers = list(answers)
    async with aclosing(Endpoint("small", server.url, None)) as model:
        return [part async for part in model.stream(Request("", "hello", 0, 100))]


@pytest.mark.parametrize("fault", ["{not JSON", chunk(finish="error")])
async def test_a_stream_that_goes_wrong_after_a_good_start_is_tried_again(server, fault):
    parts = await parts_from(server, [chunk("a"), fault], says("b"))
    assert [type(part) for part in parts] == [Tokens, Retry, Tokens, Finish]


@pytest.mark.parametrize("header", [{"Retry-After-Ms": "0"}, {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}])
async def test_a_wait_may_be_asked_for_in_milliseconds_or_as_a_date(server, monkeypatch, header):
    monkeypatch.setattr(endpoint, "PAUSES", (1,))
    assert (await parts_from(server, fails(429, "later", header), GOOD))[0].cause.endswith("in 0 s")


async def test_a_piece_of_a_tool_call_may_have_no_function(server):
    pieces = [{"index": 0, "function": {"name": "f", "arguments": "{}"}}, {"index": 0, "function": None}]
    assert (await parts_from(server, [chunk(tool_calls=pieces)]))[-1].calls == (ToolCall("f", "{}"),)


async def test_the_words_of_mistralrs_for_a_long_prompt_are_known(server):
    with pytest.raises(TooLong):
        await parts_from(server, fails(422, "Prompt sequence length is greater than 8192"))


@pytest.mark.parametrize("answer", [[chunk("x" * 200)], (200, chunk("x" * 200), {})], ids=["streamed", "whole"])
async def test_an_answer_past_the_limit_is_refused(server, monkeypatch, answer):
    monkeypatch.setattr("xpshifu.models.chunks.MAX_PAYLOAD", 100)
    with pytest.raises(ModelProblem, match="more than the limit"):
        await parts_from(server, answer)


@pytest.mark.parametrize("meant", [True, False])
async def test_headers_from_the_environment_go_only_to_the_host_that_it_names(server, monkeypatch, meant):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Api-Key: secret\nauthorization: Bearer secret")
    if meant:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    await parts_from(server, GOOD)
    sent = server.headers[0]["X-Api-Key"], server.headers[0]["Authorization"]
    assert sent == (("secret", "Bearer secret") if meant else (None, "Bearer none"))
