import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit import calls, chunk, fails, says
from xpshifu.models.model import ModelProblem
from xpshifu.steps.tools.chat import MOST_STEPS
from xpshifu.steps.tools.forms import written_calls
from xpshifu.steps.tools.transcript import Returned, Spoke, lines_of, read_transcript

NO_TOOLS = fails(400, "registry.ollama.ai/library/small:latest does not support tools")


def move(name, **arguments):
    return says(json.dumps({"call": {"name": name, "arguments": arguments}}))


def results(entries):
    return [(each.failed, each.text) for each in entries if isinstance(each, Returned)]


async def test_calls_run_and_their_results_go_back_over_several_turns(mail, rooms, server):
    server.answers = [calls(("count_unread", {}), ("messages_from", {"sender": "choir"})), says("Two."), says("Yes.")]
    room = rooms(mail)
    entries = await room.say("Any news?")
    assert (results(entries)[0], "Rehearsal moved" in entries[2].text, entries[-1].text) == ((False, "2"), True, "Two.")
    await room.say("Sure?")
    system, *turns = server.requests[-1]["messages"]
    assert "my mailbox" in system["content"]
    assert [each["role"] for each in turns] == ["user", "assistant", "tool", "tool", "assistant", "user"]
    assert [each["id"] for each in turns[1]["tool_calls"]] == [each["tool_call_id"] for each in turns[2:4]]
    assert read_transcript(room.transcript.path) == room.transcript.entries
    assert room.transcript.path.stat().st_mode & 0o077 == 0


async def test_whole_calls_under_one_index_are_told_apart(mail, rooms, server):
    whole = [
        {"index": 0, "function": {"name": "messages_from", "arguments": {"sender": s}}} for s in ("choir", "nobody")
    ]
    server.answers = [[chunk(tool_calls=whole), chunk(finish="stop")], says("Done.")]
    assert [text == "[]" for _, text in results(await rooms(mail).say("?"))] == [False, True]


BAD = {
    "raises": ("raise KeyError('gone')", "raised KeyError at raises.py:2 in raises: 'gone'"),
    "hangs": ("while True: pass", "no result in 0.3 s"),
    "exits": ("__import__('os')._exit(0)", "exited with status 0 and no result"),
    "writes": ("open(__file__, 'a')", "The sandbox denied this"),
    "dials": ("__import__('socket').socket()", "The sandbox denied this"),
    "odd": ("return object()", "not plain data"),
    "huge": ("return 'x' * 5_000_000", "the whole has 5,000,000 characters"),
}


async def test_whatever_goes_wrong_with_a_call_is_told_to_the_model_and_the_chat_goes_on(mail, rooms, server):
    for name, (body, _) in BAD.items():
        (mail / f"{name}.py").write_text(f"def {name}():\n    {body}\n")
    wrong = {
        ("../x", "{}"): "unknown tool '../x'",
        ("latest_mesage", "{}"): "Did you mean 'latest_message'",
        ("messages_from", "{'sender': 1"): "not JSON",
        ("messages_from", "[1]"): "one JSON object",
        ("messages_from", '{"sender": 1}'): "sender: 1 is not of type 'string'",
        ("messages_from", "{}"): "'sender' is a required property",
        ("count_unread", '{"a": 1}'): "takes no arguments",
    } | {(name, ""): said for name, (_, said) in BAD.items()}
    server.answers = [calls(*wrong, *[("count_unread", "")] * 3), says("Sorry.")]
    entries = await rooms(mail, tool_timeout=0.3).say("Try everything")
    messages = server.requests[-1]["messages"]
    told = [each["content"] for each in messages if each["role"] == "tool"]
    for text, expected in zip(told, [*wrong.values(), "2", "2", "at most 16 calls"], strict=True):
        assert expected in text and len(text) < 8_200
    assert all(isinstance(json.loads(each["function"]["arguments"]), dict) for each in messages[2]["tool_calls"])
    assert entries[-1].text == "Sorry."


async def test_a_model_that_never_stops_calling_must_answer_at_the_limit(mail, rooms, server):
    server.answers = [lambda request: calls(("count_unread", {})) if "tools" in request else says("Two.")]
    entries = await rooms(mail).say("Count")
    assert (len(server.requests), len(results(entries)), entries[-1].text) == (MOST_STEPS, MOST_STEPS - 1, "Two.")


async def test_with_no_native_calls_output_is_held_to_a_schema_and_that_is_remembered(mail, rooms, server):
    server.answers = [
        NO_TOOLS,
        move("count_unread"),
        move("reply-to-user", text="Two."),
        move("reply-to-user", text="Hi"),
    ]
    room = rooms(mail)
    entries = await room.say("Unread?")
    assert (results(entries), entries[-1].text) == ([(False, "2")], "Two.")
    assert "count_unread" in json.dumps(server.requests[1]["response_format"]["json_schema"])
    assert (await room.say("Hello"))[-1].text == "Hi"
    assert ["tools" in each for each in server.requests] == [True, False, False, False]


async def test_a_call_that_is_repeated_under_a_schema_does_not_run_twice(mail, rooms, server):
    server.answers = [NO_TOOLS, move("count_unread"), move("count_unread"), says("Two.")]
    entries = await rooms(mail).say("Unread?")
    assert (results(entries), entries[-1].text) == ([(False, "2")], "Two.")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ('{"name": "a", "arguments": {}}', ["a"]),
        ('```json\n{"name": "a", "parameters": {"x": 1}}\n```', ["a"]),
        (
            'Sure. <tool_call>[{"name": "a", "arguments": {}}, {"name": "b", "arguments": "{}"}]</tool_call> Wait.',
            ["a", "b"],
        ),
        (
            '<tool_call>{"name": "a", "arguments": {}}</tool_call>\n<tool_call>{"name": "b", "arguments": {}}',
            ["a", "b"],
        ),
        ("<tool_call>{name: a}</tool_call>", [""]),
        ('You could write {"name": "a", "arguments": {}}', []),
        ('{"name": "a", "arguments": {}} is how that looks', []),
        ('{"name": "Ada"}', []),
        ("42", []),
    ],
)
def test_a_call_written_as_text_is_read_but_an_example_is_not(text, names):
    assert [each.name for each in written_calls(text)] == names


@given(
    st.lists(
        st.sampled_from(
            ["<tool_call>", "```", "{", "}", "[", "]", '"name"', '"arguments"', '"call"', ":", ",", "1", '"\\ud800"']
        )
    )
)
def test_any_text_gives_calls_that_can_be_logged(pieces):
    for call in written_calls("".join(pieces)):
        assert (call.name + call.arguments).encode() is not None


async def test_a_written_call_is_checked_like_any_other(mail, rooms, server):
    server.answers = [says('<tool_call>{"name": "messages_from", "arguments": {"sender": 3}}</tool_call>'), says("Oh.")]
    assert "not of type 'string'" in results(await rooms(mail).say("?"))[0][1]


async def test_a_call_in_a_reply_that_was_cut_off_does_not_run(mail, rooms, server):
    server.answers = [[*calls(("count_unread", {}))[:-2], chunk(finish="length")]]
    entries = await rooms(mail).say("?")
    assert (results(entries), "cut off" in entries[-1].text) == ([], True)


async def test_a_chat_goes_on_after_a_stop_a_failure_and_a_kill(mail, rooms, server):
    (mail / "hangs.py").write_text("def hangs():\n    while True: pass\n")
    server.answers = [calls(("hangs", {}), ("count_unread", {})), fails(401, "no")]
    room, called = rooms(mail), asyncio.Event()
    room.hearers.append(lambda entry: isinstance(entry, Spoke) and called.set())
    saying = asyncio.create_task(room.say("Go"))
    await called.wait()
    killed = room.transcript.path.read_bytes()
    saying.cancel()
    await asyncio.wait([saying])
    assert [text.partition("; ")[2] for _, text in results(room.transcript.entries)] == [
        "it may or may not have taken effect",
        "it did not run",
    ]
    with pytest.raises(ModelProblem):
        await room.say("Again")
    await room.close()
    room.transcript.path.write_bytes(killed + b'{"type":"Ret')
    (reopened := rooms(mail)).open_chat(going_on=True)
    assert [text.startswith("xpshifu ended") for _, text in results(reopened.transcript.entries)] == [True, True]


async def test_a_long_chat_and_a_large_toolbox_are_cut_to_fit(mail, rooms, server):
    for number in range(100):
        (mail / f"filler{number}.py").write_text(f"def filler{number}():\n    'Pads.'\n")
    server.answers = [says("Fine.")]
    room = rooms(mail)
    for text in ("first " * 3_000, "second " * 3_000, "What is the newest message?"):
        await room.say(text)
    request = server.requests[-1]
    assert [each["content"][:6] for each in request["messages"] if each["role"] == "user"] == ["second", "What i"]
    assert (len(request["tools"]), "latest_message" in json.dumps(request["tools"])) == (64, True)


async def test_long_arguments_are_shown_whole_and_told_apart_by_their_ends(mail, rooms, server):
    senders = ["a" * 300 + end for end in "12"]
    server.answers = [NO_TOOLS, *(move("messages_from", sender=each) for each in senders), says("None.")]
    shown = [text for entry in await rooms(mail).say("?") for text, _ in lines_of(entry) if text.startswith("→")]
    assert shown == [f'→ messages_from(sender="{each}")' for each in senders]


@pytest.mark.parametrize("number", ["NaN", "1e999"])
async def test_a_number_that_json_lacks_reaches_neither_the_tool_nor_the_next_request(mail, rooms, server, number):
    (mail / "half.py").write_text("def half(x: float):\n    return x / 2\n")
    server.answers = [calls(("half", f'{{"x": {number}}}')), says("Sorry.")]
    assert f"{number} is no number" in results(await rooms(mail).say("?"))[0][1]
    assert server.requests[-1]["messages"][2]["tool_calls"][0]["function"]["arguments"] == "{}"
