"""One request to an endpoint through the openai SDK, with every failure put in plain words."""

import json
import os
import re
import time
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import aclosing, contextmanager, suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx2
import openai
from pydantic import BaseModel, ValidationError, field_validator

from xpshifu.files.safe import encodable, one_line, shorten
from xpshifu.models.model import TOO_LONG, Finish, ModelProblem, NoTools, Request, Tokens, ToolCall, TooLong
from xpshifu.user.keys import OPENAI_URL, host

_NO_TOOLS = re.compile(
    r"(support|requires?|unknown|unrecogni[sz]ed|not permitted).{0,60}tool|tool.{0,60}(support|require|permitted)", re.I
)
MAX_PAYLOAD = 16 * 2**20  # bytes of one streamed line, or of an answer that is not streamed
_MOST_PARTS = 100_000  # of a reply's tool calls


class Trouble(Exception):
    """A failure that may pass."""

    def __init__(self, cause: str, way_out: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.way_out = way_out
        self.wait = wait


class Refusal(Exception):
    """The server would not take the request as it was."""

    @property
    def too_long(self) -> bool:
        return bool(TOO_LONG.search(str(self)))

    def final(self) -> Exception:
        return TooLong() if self.too_long else ModelProblem(f"the endpoint refused the request: {self}")


class _Part(BaseModel):
    text: str = ""


class _Function(BaseModel):
    name: str | None = None
    arguments: Any = None


class _CallPart(BaseModel):
    index: int | None = None
    id: str | None = None
    function: _Function = _Function()

    @field_validator("function", mode="before")
    @classmethod
    def _may_be_null(cls, given: object) -> object:
        return given or {}


class _Words(BaseModel):
    tool_calls: list[_CallPart] | None = None
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None


class _Choice(BaseModel):
    delta: _Words | None = None
    message: _Words | None = None  # from a server that does not stream
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cost: Any = None


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


class _Listed(BaseModel):
    id: str


class _Listing(BaseModel):
    data: list[_Listed] | None


class Connection:
    def __init__(self, base_url: str, key: str | None, stall_seconds: float) -> None:
        if key and not (key.isascii() and key.isprintable()):
            raise ModelProblem("the API key holds a character that no key has. Copy it again")
        self._url, self._key, self._stall_seconds = base_url, key, stall_seconds
        with self._explained():
            self._client = openai.AsyncOpenAI(
                base_url=base_url,
                api_key=key or "none",
                max_retries=0,
                timeout=openai.Timeout(stall_seconds, connect=min(stall_seconds, 10)),
                default_headers=_own_headers(base_url, key),
                http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),
            )

    async def stream(self, body: dict[str, Any]) -> AsyncGenerator[Tokens | Finish]:
        reason, usage, text = None, _Usage(), ""
        parts: list[_CallPart] = []
        begun = False
        with self._explained(body["model"], has_tools="tools" in body):
            response = await self._client.post("/chat/completions", body=body, cast_to=httpx2.Response, stream=True)
            async with aclosing(response), aclosing(_payloads(response)) as payloads:
                async for data in payloads:
                    if data == b"[DONE]":
                        reason = reason or "stop"
                        break
                    chunk, begun = _chunk(data, begun=begun), True
                    if chunk.error:
                        raise self._from_stream(chunk.error)
                    usage = chunk.usage or usage
                    for choice in (chunk.choices or [])[:1]:
                        reason = choice.finish_reason or reason
                        words = choice.delta or choice.message or _Words()
                        parts += (words.tool_calls or [])[: _MOST_PARTS - len(parts)]
                        content = words.content
                        said = "".join(part.text for part in content) if isinstance(content, list) else content
                        thought = words.reasoning_content or words.reasoning
                        tokens = Tokens(
                            encodable(said or words.refusal or ""),
                            encodable(thought) if isinstance(thought, str) else "",
                        )
                        text = text[-20:] + tokens.text
                        if tokens.text or tokens.reasoning:
                            yield tokens
        if reason == "error" or not (reason or usage.completion_tokens or text.rstrip().endswith("\n```")):
            raise Trouble("the reply broke off", "Look at the server's log")
        dollars = float(usage.cost) if type(usage.cost) in (int, float) and 0 <= usage.cost < 1e6 else None
        counts = _counted(usage.prompt_tokens), _counted(usage.completion_tokens)
        yield Finish(encodable(reason or "stop"), *counts, dollars, _joined(parts))

    async def parse(self, model: str, request: Request) -> AsyncGenerator[Tokens | Finish]:
        """Through the Responses API. Raises `Refusal` where the server lacks it or ignores the schema."""
        with self._explained(model):
            try:
                response = await self._client.responses.parse(
                    model=model,
                    instructions=request.system,
                    input=request.prompt,
                    text_format=request.shape,
                    max_output_tokens=request.max_tokens,
                    store=False,
                )
                parts = [part for item in response.output if item.type == "message" for part in item.content]
                text = "".join(part.text if part.type == "output_text" else part.refusal for part in parts)
            except openai.APIStatusError as error:
                if error.status_code in (401, 402, 403, 429):
                    raise
                raise Refusal from None
            except (ValueError, TypeError, AttributeError, openai.APIResponseValidationError):
                raise Refusal from None
        yield Tokens(encodable(text))
        usage = response.usage
        cut = getattr(response.incomplete_details, "reason", None)
        reason = "content_filter" if cut == "content_filter" else "length" if cut else "stop"
        yield Finish(reason, _counted(usage.input_tokens), _counted(usage.output_tokens)) if usage else Finish(reason)

    async def listing(self) -> list[str]:
        try:
            with self._explained():
                listing = _Listing.model_validate(await self._client.get("/models", cast_to=object))
        except Trouble as trouble:
            raise ModelProblem(f"{trouble}. {trouble.way_out}") from trouble
        except Refusal as refusal:
            raise ModelProblem(f"the endpoint does not list its models: {refusal}") from refusal
        return sorted(encodable(each.id) for each in listing.data or [])

    async def close(self) -> None:
        await self._client.close()

    @contextmanager
    def _explained(self, model: str = "", *, has_tools: bool = False) -> Iterator[None]:
        try:
            yield
        except openai.APIStatusError as error:
            if has_tools and error.status_code != 429 and _NO_TOOLS.search(str(error.body)):
                raise NoTools from None
            raise self._from_status(error, model) from None
        except (openai.APITimeoutError, httpx2.TimeoutException):
            cause = f"{self._url} sent nothing for {self._stall_seconds:g} s"
            raise Trouble(cause, "Check that the server is not overloaded") from None
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            if isinstance(error.__cause__, httpx2.ConnectError):
                way_out = "Start the server, check the address, or use --model local"
                raise Trouble(f"cannot connect to {self._url}", way_out) from None
            raise Trouble("the reply broke off", "Check the network and the server's log") from None
        except (ValidationError, ValueError, RecursionError, httpx2.InvalidURL):
            message = f"{self._url} does not answer as OpenAI's API does. Check the address; most end in /v1"
            raise ModelProblem(message) from None

    def _from_stream(self, error: object) -> Exception:
        said = self._scrubbed(error.get("message", error) if isinstance(error, dict) else error)
        return Refusal(said) if TOO_LONG.search(said) else Trouble(f"the server failed: {said}", "Try later")

    def _from_status(self, error: openai.APIStatusError, model: str) -> Exception:
        status, body = error.status_code, error.body
        said = self._scrubbed(body["message"] if isinstance(body, dict) and "message" in body else body or "")
        if status in (401, 403):
            sent = "refused the key" if self._key else "wants a key, and none was given for this host"
            way_out = "Set OPENAI_API_KEY and OPENAI_BASE_URL together, or press m in the app"
            return ModelProblem(f"{host(self._url)} {sent} ({status}: {said}). {way_out}")
        if status == 404:
            what = f"model {model!r}" if model else "list of models"
            way_out = "Check the name (`xpshifu doctor` lists them), and that the address ends in /v1"
            return ModelProblem(f"{self._url} has no {what} (404: {said}). {way_out}")
        if status == 402 or error.code == "insufficient_quota":
            return ModelProblem(f"the account is out of credit ({status}: {said}). Add some, or use --model local")
        if 300 <= status < 400:
            return ModelProblem(f"{self._url} redirects elsewhere, and we do not follow. Use the final address")
        if status == 413 or (status != 429 and TOO_LONG.search(f"{error.code} {said}")):
            return Refusal(f"prompt too long: {said}")
        if status in (408, 409, 429) or status >= 500:
            cause = "the endpoint limits the rate" if status == 429 else "the server failed"
            seconds = _wait(error.response.headers)
            return Trouble(f"{cause} ({status}: {said})", "Try later, or choose another model", seconds)
        return Refusal(f"{said} ({status}{', ' + self._scrubbed(error.param) if error.param else ''})")

    def _scrubbed(self, said: object) -> str:
        text = str(said).replace(self._key, "[key]") if self._key and len(self._key) > 4 else str(said)
        return shorten(one_line(re.sub(r"\bsk-[\w*.-]{6,}", "[key]", text)).strip(), 300)


def _own_headers(base_url: str, key: str | None) -> dict[str, Any]:
    """These overrule what the SDK adds from the environment, where it was meant for another host."""
    headers: dict[str, Any] = {}
    if host(base_url) != host(OPENAI_URL):
        headers |= dict.fromkeys(("OpenAI-Organization", "OpenAI-Project"), openai.omit)
    custom = os.environ.get("OPENAI_CUSTOM_HEADERS")
    if custom and host(base_url) != host(os.environ.get("OPENAI_BASE_URL") or OPENAI_URL):
        names = (line.partition(":")[0].strip() for line in custom.split("\n") if ":" in line)
        headers |= {name: openai.omit for name in names if name.lower() != "authorization"}
        headers["Authorization"] = f"Bearer {key or 'none'}"
    return headers


def _chunk(data: bytes, *, begun: bool) -> _Chunk:
    """Nonsense from a server that has `begun` well is a fault on the way, and not a wrong address."""
    try:
        return _Chunk.model_validate(json.loads(data.decode()) or {})
    except (ValueError, RecursionError):
        if begun:
            raise Trouble("the reply was garbled", "Check the network and the server's log") from None
        raise


def _wait(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks for, in any of the three forms that the SDK knows."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", wait := headers.get(name, "")):
            return float(wait) / per_second
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(wait):
            return max(round(mktime_tz(date) - time.time()), 0)
    return None


def _joined(parts: list[_CallPart]) -> tuple[ToolCall, ...]:
    """Most servers stream a call in pieces under one index. Some give whole calls the same index, or none."""
    calls: list[list[_CallPart]] = []
    latest: dict[int | None, list[_CallPart]] = {}
    for part in parts:
        call = latest.get(part.index)
        if call is None or (part.function.name and (not part.id or part.id != call[0].id)):
            calls.append(call := [])
            latest[part.index] = call
        call.append(part)

    def whole(call: list[_CallPart]) -> ToolCall:
        pieces = (each.function.arguments for each in call if each.function.arguments is not None)
        arguments = "".join(each if isinstance(each, str) else json.dumps(each) for each in pieces)
        return ToolCall(*map(encodable, (call[0].function.name or "", arguments, call[0].id or "")))

    return tuple(map(whole, calls))


def _counted(tokens: int | None) -> int | None:
    return tokens if tokens and 0 < tokens < 10**9 else None


async def _payloads(response: httpx2.Response) -> AsyncGenerator[bytes]:
    """The SDK's own reader hides whether the stream was closed with `[DONE]`, and fails on an empty event."""
    is_whole = response.headers.get("content-type", "").startswith(("application/json", "text/html"))
    rest = bytearray()
    async for received in response.aiter_bytes():
        rest += received
        if len(rest) > MAX_PAYLOAD:
            limit = f"the limit of {MAX_PAYLOAD >> 20} MB"
            raise ModelProblem(f"the endpoint sent more than {limit} in one piece. Check the address and the server")
        if not is_whole and b"\n" in received:
            *lines, rest = rest.split(b"\n")  # at newlines only, since a reply may hold U+2028
            for line in lines:
                if line.startswith(b"data:") and (data := line[5:].strip()):
                    yield bytes(data)
    if is_whole:
        yield bytes(rest)
