import json

import pytest

from xpshifu.models.model import ToolCall
from xpshifu.toolbox.permission import revoke


async def call(room, name="needy"):
    room.refresh()
    result = await room.caller.call(room.toolbox, ToolCall(name, "{}"))
    return result.text if not result.failed else f"failed: {result.text}"


def write(mail, needs, body, name="needy"):
    (mail / f"{name}.py").write_text(
        f"import os, socket, urllib.request\nNEEDS = {needs!r}\ndef {name}():\n    {body}\n"
    )


async def test_each_need_is_denied_until_it_is_asked_for_and_granted(mail, rooms, server, tmp_path, monkeypatch):
    monkeypatch.setenv("MAIL_USER", "me@example.com")
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "token.json").write_text("sesame")
    (sent := tmp_path / "sent").mkdir()
    url = server.url.replace("127.0.0.1", "localhost")
    uses = {
        "network": (True, f"return urllib.request.urlopen('{url}/models').status", "200"),
        "read": ("~/token.json", "return open(os.path.expanduser('~/token.json')).read()", "sesame"),
        "write": (["../sent"], f"return open('{sent}/1.eml', 'w').write('hi')", "2"),
        "env": (["MAIL_USER"], "return os.environ['MAIL_USER']", "me@example.com"),
    }
    room = rooms(mail)
    for kind, (wanted, body, result) in uses.items():
        room.agreeing = True
        write(mail, {other: each[0] for other, each in uses.items() if other != kind}, body)
        assert (await call(room)).startswith("failed: the tool raised"), kind
        write(mail, {kind: wanted}, body)
        room.agreeing = False
        assert "has not given needy the permissions" in await call(room)
        room.agreeing, room.asked = True, []
        assert ([await call(room), await call(room)], len(room.asked)) == ([result, result], 1)
        write(mail, {}, body, "other")
        assert (await call(room, "other")).startswith("failed: the tool raised"), kind


async def test_a_grant_lasts_outside_the_project_until_any_of_the_code_changes(mail, rooms, user_home):
    (mail / "_deep.py").write_text("N = 1\n")
    (mail / "_helper.py").write_text("from _deep import N\n")
    write(mail, {"env": ["A"]}, "import _helper; return _helper.N")
    room = rooms(mail)
    room.agreeing = True
    assert await call(room) == "1"
    assert list(json.loads((user_home / "grants.json").read_text())) == [str(mail / "needy.py")]
    await room.close()
    room = rooms(mail)
    assert (await call(room), room.asked) == ("1", [])
    (mail / "_deep.py").write_text("N = 2\n")
    assert "has not given" in await call(room)
    assert "has changed since you allowed it" in room.asked[0]
    (mail / "_deep.py").write_text("N = 1\n")
    assert await call(room) == "1"
    assert revoke(room.folder, "needy.py")
    assert "has not given" in await call(room)


async def test_a_module_that_the_user_was_not_shown_gets_no_permissions(mail, rooms):
    (mail / "_late.py").write_text("N = 1\n")
    write(mail, {"env": ["A"]}, "return __import__('_la' + 'te').N")
    room = rooms(mail)
    room.agreeing = True
    assert "is not part of the code that was given permissions" in await call(room)


async def test_a_token_that_is_replaced_can_still_be_read_and_a_missing_one_is_named(mail, rooms, tmp_path):
    write(mail, {"read": ["../token"]}, f"return open('{tmp_path}/token').read()")
    room = rooms(mail)
    room.agreeing = True
    assert "token, which does not exist" in await call(room)
    for text in ("old", "new"):
        (tmp_path / "staged").write_text(text)
        (tmp_path / "staged").rename(tmp_path / "token")
        assert await call(room) == text


async def test_the_network_does_not_include_local_sockets_or_listening(mail, rooms):
    room = rooms(mail)
    room.agreeing = True
    for body in ("socket.socket(socket.AF_UNIX)", "socket.socket().bind(('127.0.0.1', 0))"):
        write(mail, {"network": True}, body)
        assert "The sandbox denied this" in await call(room)


async def test_a_granted_secret_does_not_reach_the_model(mail, rooms, monkeypatch):
    monkeypatch.setenv("MAIL_TOKEN", 'abc"defghij')
    write(mail, {"env": ["MAIL_TOKEN"]}, "return ['bad token ' + os.environ['MAIL_TOKEN']]")
    room = rooms(mail)
    room.agreeing = True
    assert await call(room) == '["bad token [MAIL_TOKEN]"]'


async def test_nor_does_one_in_an_address_or_an_exception(mail, rooms, monkeypatch):
    monkeypatch.setenv("MAIL_TOKEN", "abc\\d+e/f'\"gh=")
    body = "t = os.environ['MAIL_TOKEN']; raise KeyError(t + ' ' + urllib.parse.urlencode({'t': t}))"
    write(mail, {"env": ["MAIL_TOKEN"]}, body)
    room = rooms(mail)
    room.agreeing = True
    assert (await call(room)).endswith("'[MAIL_TOKEN] t=[MAIL_TOKEN]'")


@pytest.mark.parametrize("needs", [{"env": ["OPENAI_API_KEY"]}, {"read": ["/"]}, {"write": ["HOME/grants.json"]}])
async def test_the_models_keys_and_the_grants_are_never_granted(mail, rooms, user_home, needs):
    write(mail, json.loads(json.dumps(needs).replace("HOME", str(user_home))), "return 1")
    room = rooms(mail)
    room.agreeing = True
    assert ((await call(room)).startswith("failed: needy.py"), room.asked) == (True, [])
