"""What an endpoint sends, read leniently and within bounds."""

import json
from collections.abc import AsyncGenerator
from typing import Any

import httpx2
from pydantic import BaseModel, field_validator, model_validator

from xpshifu.files.safe import encodable
from xpshifu.models import ollama
from xpshifu.models.failures import Trouble
from xpshifu.models.model import ModelProblem, ToolCall

MAX_PAYLOAD = 16 * 2**20  # bytes of one streamed line, or of an answer that is not streamed


class _Part(BaseModel):
    text: str = ""


class _Function(BaseModel):
    name: str | None = None
    arguments: Any = None


class CallPart(BaseModel):
    index: int | None = None
    id: str | None = None
    function: _Function = _Function()

    @field_validator("function", mode="before")
    @classmethod
    def _may_be_null(cls, given: object) -> object:
        return given or {}


class Words(BaseModel):
    tool_calls: list[CallPart] | None = None
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None


class _Choice(BaseModel):
    delta: Words | None = None
    message: Words | None = None  # from a server that does not stream
    finish_reason: str | None = None


class Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cost: Any = None


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    usage: Usage | None = None
    error: Any = None

    @model_validator(mode="before")
    @classmethod
    def _may_be_ollamas(cls, given: object) -> object:
        return ollama.as_chunk(given) if isinstance(given, dict) and {"message", "done"} <= given.keys() else given


class _Listed(BaseModel):
    id: str


class Listing(BaseModel):
    data: list[_Listed] | None


def chunk_of(data: bytes, *, begun: bool) -> _Chunk:
    """Nonsense from a server that has `begun` well is a fault on the way, and not a wrong address."""
    try:
        return _Chunk.model_validate(json.loads(data.decode()) or {})
    except (ValueError, RecursionError):
        if begun:
            raise Trouble("the reply was garbled", "Check the network and the server's log") from None
        raise


def joined(parts: list[CallPart]) -> tuple[ToolCall, ...]:
    """Most servers stream a call in pieces under one index. Some give whole calls the same index, or none."""
    calls: list[list[CallPart]] = []
    latest: dict[int | None, list[CallPart]] = {}
    for part in parts:
        call = latest.get(part.index)
        if call is None or (part.function.name and (not part.id or part.id != call[0].id)):
            calls.append(call := [])
            latest[part.index] = call
        call.append(part)

    def whole(call: list[CallPart]) -> ToolCall:
        pieces = (each.function.arguments for each in call if each.function.arguments is not None)
        arguments = "".join(each if isinstance(each, str) else json.dumps(each) for each in pieces)
        return ToolCall(*map(encodable, (call[0].function.name or "", arguments, call[0].id or "")))

    return tuple(map(whole, calls))


def counted(tokens: int | None) -> int | None:
    return tokens if tokens and 0 < tokens < 10**9 else None


async def payloads_of(response: httpx2.Response) -> AsyncGenerator[bytes]:
    """The SDK's own reader hides whether the stream was closed with `[DONE]`, and fails on an empty event."""
    kind = response.headers.get("content-type", "")
    is_whole = kind.startswith(("application/json", "text/html"))
    lead = b"" if kind.startswith("application/x-ndjson") else b"data:"
    rest = bytearray()
    async for received in response.aiter_bytes():
        rest += received
        if len(rest) > MAX_PAYLOAD:
            limit = f"the limit of {MAX_PAYLOAD >> 20} MB"
            raise ModelProblem(f"the endpoint sent more than {limit} in one piece. Check the address and the server")
        if not is_whole and b"\n" in received:
            *lines, rest = rest.split(b"\n")  # at newlines only, since a reply may hold U+2028
            for line in lines:
                if line.startswith(lead) and (data := line[len(lead) :].strip()):
                    yield bytes(data)
    if is_whole:
        yield bytes(rest)
