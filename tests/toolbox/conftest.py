import pytest

from xpshifu.models.endpoint import Endpoint
from xpshifu.session.toolroom import Toolroom
from xpshifu.task.create import create_task, sample_files
from xpshifu.user.config import Config


@pytest.fixture
def mail(tmp_path):
    create_task(tmp_path / "mail", sample_files("mail"))
    return tmp_path / "mail"


@pytest.fixture
async def rooms(server):
    """Opens a toolbox on the loopback server. `asked` lists the pleas, and `agreeing` answers them."""
    opened = []

    def open_(folder, **config):
        async def permit(plea):
            room.asked.append(plea.question())
            return room.agreeing

        async def say(text):
            start = len(room.transcript.entries)
            await Toolroom.say(room, text)
            return room.transcript.entries[start + 1 :]

        room = Toolroom(folder, Config(**config), lambda: Endpoint("small", server.url, None), permit)
        room.asked, room.agreeing, room.say = [], False, say
        opened.append(room)
        return room

    yield open_
    for room in opened:
        await room.close()
