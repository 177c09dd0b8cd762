"""The model of a benchmark, chosen as for `xpshifu run`."""

from xpshifu.models.choice import choose, open_model
from xpshifu.user.config import Config


class Shared:
    """One model for many sessions, none of which closes it."""

    def __init__(self, model):
        self.model, self.name, self.stream = model, model.name, model.stream

    @classmethod
    async def load(cls):
        model = open_model(choose(Config()), Config())
        await model.prepare(lambda doing, done: None)
        return cls(model)

    async def prepare(self, progress):
        pass

    async def aclose(self):
        pass
