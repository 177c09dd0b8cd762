"""One request to an endpoint through the openai SDK, with every failure put in plain words."""

import os
import re
import time
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import aclosing, contextmanager, suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx2
import openai
from pydantic import ValidationError

from xpshifu.files.safe import encodable, one_line, shorten
from xpshifu.models import ollama
from xpshifu.models.chunks import CallPart, Listing, Usage, Words, chunk_of, counted, joined, payloads_of
from xpshifu.models.failures import Refusal, Trouble
from xpshifu.models.model import TOO_LONG, Finish, ModelProblem, NoTools, Request, Tokens
from xpshifu.user.keys import OPENAI_URL, host

_NO_TOOLS = re.compile(
    r"(support|requires?|unknown|unrecogni[sz]ed|not permitted).{0,60}tool|tool.{0,60}(support|require|permitted)", re.I
)
_MOST_PARTS = 100_000  # of a reply's tool calls


class Connection:
    def __init__(self, base_url: str, key: str | None, stall_seconds: float) -> None:
        if key and not (key.isascii() and key.isprintable()):
            raise ModelProblem("the API key holds a character that no key has. Copy it again")
        self._url, self._key, self._stall_seconds = base_url, key, stall_seconds
        self._ollama = ollama.api_beside(base_url)
        self._penalised: dict[str, bool] = {}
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
        reason, usage, text = None, Usage(), ""
        parts: list[CallPart] = []
        begun = False
        with self._explained(body["model"], has_tools="tools" in body):
            path, sent = await self._route(body)
            response = await self._client.post(path, body=sent, cast_to=httpx2.Response, stream=True)
            async with aclosing(response), aclosing(payloads_of(response)) as payloads:
                async for data in payloads:
                    if data == b"[DONE]":
                        reason = reason or "stop"
                        break
                    chunk, begun = chunk_of(data, begun=begun), True
                    if chunk.error:
                        raise self._from_stream(chunk.error)
                    usage = chunk.usage or usage
                    for choice in (chunk.choices or [])[:1]:
                        reason = choice.finish_reason or reason
                        words = choice.delta or choice.message or Words()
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
        counts = counted(usage.prompt_tokens), counted(usage.completion_tokens)
        yield Finish(encodable(reason or "stop"), *counts, dollars, joined(parts))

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
        yield Finish(reason, counted(usage.input_tokens), counted(usage.output_tokens)) if usage else Finish(reason)

    async def listing(self) -> list[str]:
        try:
            with self._explained():
                listing = Listing.model_validate(await self._client.get("/models", cast_to=object))
        except Trouble as trouble:
            raise ModelProblem(f"{trouble}. {trouble.way_out}") from trouble
        except Refusal as refusal:
            raise ModelProblem(f"the endpoint does not list its models: {refusal}") from refusal
        return sorted(encodable(each.id) for each in listing.data or [])

    async def close(self) -> None:
        await self._client.close()

    async def _route(self, body: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """Code is full of repeats, so Ollama is kept from penalising them unless the model itself asks for that."""
        model = body["model"]
        if self._ollama and ollama.carries(body):
            if model not in self._penalised:
                shown = None
                with suppress(openai.APIStatusError, ValueError):
                    shown = await self._client.post(f"{self._ollama}/show", body={"model": model}, cast_to=object)
                self._penalised[model] = ollama.lacks_own_penalty(shown)
            if self._penalised[model]:
                return f"{self._ollama}/chat", ollama.chat(body)
        return "/chat/completions", body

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


def _wait(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks for, in any of the three forms that the SDK knows."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", wait := headers.get(name, "")):
            return float(wait) / per_second
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(wait):
            return max(round(mktime_tz(date) - time.time()), 0)
    return None
