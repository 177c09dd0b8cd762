"""Ollama's own chat API, which alone can turn off the penalty on repeated tokens that it gives a model with none."""

import re
from typing import Any
from urllib.parse import urlsplit

PORT = 11434
_OPTIONS = {"max_tokens": "num_predict", "temperature": "temperature", "seed": "seed"}


def api_beside(base_url: str) -> str | None:
    """Told by the port, so that no other server is asked for paths that it does not have."""
    parts = urlsplit(base_url)
    return f"{base_url.removesuffix('/v1')}/api" if parts.port == PORT and parts.path == "/v1" else None


def lacks_own_penalty(shown: object) -> bool:
    """`shown` is the answer of /api/show."""
    if not (isinstance(shown, dict) and "details" in shown):
        return False
    return not re.search(r"^repeat_penalty\b", str(shown.get("parameters")), re.MULTILINE)


def carries(body: dict[str, Any]) -> bool:
    """Tools and schemas stay with Chat Completions."""
    has_plain_turns = all(turn.keys() == {"role", "content"} for turn in body["messages"])
    return has_plain_turns and not body.keys() & {"tools", "response_format"}


def chat(body: dict[str, Any]) -> dict[str, Any]:
    """Ollama's request for one of Chat Completions, which also has it sample with a top_p of 1."""
    options = {own: body[name] for name, own in _OPTIONS.items() if name in body}
    return {
        "model": body["model"],
        "messages": body["messages"],
        "options": {"repeat_penalty": 1, "top_p": 1, **options},
    }


def as_chunk(line: dict[str, Any]) -> dict[str, Any]:
    """A line of Ollama's reply, as Chat Completions would have sent it."""
    said = line.get("message")
    words = said | {"reasoning": said.get("thinking")} if isinstance(said, dict) else None
    usage = {"prompt_tokens": line.get("prompt_eval_count"), "completion_tokens": line.get("eval_count")}
    return {"choices": [{"delta": words, "finish_reason": line.get("done_reason")}], "usage": usage}
