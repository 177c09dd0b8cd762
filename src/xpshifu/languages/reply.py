"""The one place where a model's reply becomes code."""

import re
from collections.abc import Collection, Iterator

from xpshifu.languages import language_of
from xpshifu.languages.language import Block, Language, Spliced, Unusable
from xpshifu.task.task import Task

MAX_ANSWER = 250_000  # characters
_OPENS_THOUGHT = re.compile(r"\s*<think(?:ing)?>")
_ENDS_THOUGHT = re.compile(r"</think(?:ing)?>")
# Without an opening tag, one that quotes or a bracket follow is in the code.
_LONE_END = re.compile(r"(?<![\"'`])</think(?:ing)?>(?![^\n]{0,3}[\"')])")
_FENCE_LINE = re.compile(r"\s*(?:```+|~~~+)\s*")
_FIRST_FENCE = re.compile(r"^[ \t]*(```++|~~~++)[^\n]*\n(.*?)(?:^[ ]{0,3}\1|\Z)", re.MULTILINE | re.DOTALL)


def split_reasoning(reply: str) -> tuple[str, str]:
    """The reasoning and the answer."""
    if opened := _OPENS_THOUGHT.match(reply):
        end = _ENDS_THOUGHT.search(reply)
        return (reply[opened.end() : end.start()], reply[end.end() :]) if end else (reply[opened.end() :], "")
    if end := _LONE_END.search(reply):
        return reply[: end.start()], reply[end.end() :]
    return "", reply


def code_so_far(reply: str) -> str:
    """A quick guess for the screen, while the reply is still arriving."""
    answer = split_reasoning(reply)[1]
    blocks = _FIRST_FENCE.findall(answer)
    return "\n".join(code for _, code in blocks) if blocks else "" if answer.lstrip().startswith("`") else answer


def ends_in_talk(answer: str) -> bool:
    """Code at once, and then more prose than "Oops, corrected:" would take."""
    return bool(re.fullmatch(r"\s*(```|~~~).*\n\1[ \t]*\n(?:(?!\1).){48,}", answer, re.DOTALL))


def attempt_from(reply: str, task: Task, into: str, own: Collection[str] = ()) -> Spliced:
    """The code `into` with the reply's attempt in it. Raises `Unusable` when the reply holds none."""
    reasoning, answer = split_reasoning(re.sub(r"\r\n?", "\n", reply))
    if not answer.strip():
        raise Unusable("the reply ended inside its reasoning" if reasoning.strip() else "the reply was empty")
    if len(answer) > MAX_ANSWER:
        raise Unusable(f"the reply is longer than the limit of {MAX_ANSWER:,} characters")
    language = language_of(task)
    try:
        return language.splice(task, into, list(_blocks(answer, language)), own)
    except RecursionError as error:
        raise Unusable("the code is nested too deeply") from error
    except SyntaxError as error:  # valid as a whole, but laid out so that its parts cannot be moved
        raise Unusable(f"the code does not fit into the file: {error.msg}") from error


def _blocks(answer: str, language: Language) -> Iterator[Block]:
    """The text outside any fence, then each fenced block. A later block wins over an earlier one."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").disable(["html_block", "inline"])
    rows = answer.split("\n")
    loose: list[str] = []
    fenced: list[Block] = []
    at = 0
    while fences := [token for token in parser.parse("\n".join(rows[at:])) if token.type == "fence" and token.map]:
        offset = at
        for token in fences:
            assert token.map
            start, end = (offset + row for row in token.map)
            closed = end - start > 1 and rows[end - 1].strip(" \t>").startswith(token.markup)
            code, real_end = token.content, end
            if closed and not language.parses(code):
                code, real_end = _past_inner_fences(rows, start, end, language) or (code, end)
            elif not closed and code.rstrip().endswith(token.markup):
                code, closed = code.rstrip().removesuffix(token.markup), True
            loose += rows[at:start]
            fenced.append(Block(code, closed))
            at = real_end
            if real_end != end:
                break
        else:
            break
    yield Block("\n".join(loose + rows[at:]))
    yield from fenced


def _past_inner_fences(rows: list[str], start: int, end: int, language: Language) -> tuple[str, int] | None:
    """A fence inside a string ends a Markdown block too early. Find the one at which the code is whole."""
    later = [row for row in range(end, len(rows)) if _FENCE_LINE.fullmatch(rows[row])]
    for row in later[:8]:
        if language.parses(code := "\n".join(rows[start + 1 : row]) + "\n"):
            return code, row + 1
    return None
