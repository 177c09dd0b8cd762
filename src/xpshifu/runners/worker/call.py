"""Making a case's calls: one of the entry, or several on one object."""

from __future__ import annotations

import json
from types import AsyncGeneratorType, CoroutineType, FunctionType

from . import errors, wire
from .forms import fitted, wants_objects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .overlay import Overlay


class Caller:
    def __init__(self, module: Any, entry: str, overlay: Overlay) -> None:
        name, _, self._method = entry.partition(".")
        self._entry = getattr(module, name)
        self._overlay = overlay
        self._loop: Any = None
        self._fits = isinstance(self._entry, type) or wants_objects(self._entry)
        # Once here, and not in each case's fork.
        members = vars(self._entry).values() if isinstance(self._entry, type) else ()
        for needed in ["asyncio"] * ("async def" in overlay.code) + ["inspect", "typing"] * any(
            map(wants_objects, (self._entry, *members))
        ):
            __import__(needed)

    def outcome(self, steps: list[Any]) -> str:
        """The JSON of what came of the last step, with that of the `earlier` ones."""
        outcomes = []
        made = None
        for method, args, kwargs in steps:
            try:
                if method:
                    value = self._called(getattr(made, method), args, kwargs)
                elif len(steps) > 1:
                    made, value = self._called(self._entry, args, kwargs), None
                else:
                    value = self._called(self._bound(), args, kwargs)
                outcomes.append(wire.returned(value))
            except BaseException as error:
                outcomes.append(json.dumps(errors.raised(error, self._overlay)))
        last = outcomes.pop()
        return f'{last[:-1]},"earlier":[{",".join(outcomes)}]}}' if outcomes else last

    def _bound(self) -> Any:
        if not self._method:
            return self._entry
        member = next((vars(each)[self._method] for each in self._entry.__mro__ if self._method in vars(each)), None)
        return getattr(self._entry if isinstance(member, (staticmethod, classmethod)) else self._entry(), self._method)

    def _called(self, function: Any, args: Any, kwargs: Any) -> Any:
        if isinstance(self._entry, type) and not (callable(function) or args or kwargs):
            return function  # an attribute or a property
        if self._fits or type(function) is not FunctionType:
            args, kwargs = fitted(function, args, kwargs)
        value = function(*args, **kwargs)
        if type(value) is AsyncGeneratorType:
            value = _listed(value)
        if type(value) is CoroutineType:
            self._loop = self._loop or __import__("asyncio").new_event_loop()
            value = self._loop.run_until_complete(value)
        return value


async def _listed(items: Any) -> list[Any]:
    return [each async for each in items]
