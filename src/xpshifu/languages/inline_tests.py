"""Tests inside a target, Rust's and doctests, stay the user's when the model writes the file whole."""

import re
from collections.abc import Collection, Iterator

from pygments.lexers.rust import RustLexer

from xpshifu.languages.language import Unusable, digest

_PROSE = re.compile(r"Token\.(Literal\.String|Comment(?!\.Preproc))")  # an attribute is a Preproc
_MARKED = re.compile(r"(?:#\[[^\]]*\]\s*)*#\[\s*(?:cfg\((?:all\()?\s*test\b|(?:\w+::)*test\b)[^\]]*\]")
_DOCTEST = re.compile(
    r'''^[ \t]*>>> (?:(?!"""|\'{3}|\n[ \t]*(?:\n|>>> )).)*'''
    r"|^[ \t]*//[/!] *```[^\n]*(?:\n[ \t]*//[/!](?! *```)[^\n]*)+",
    re.MULTILINE | re.DOTALL,
)


def own_doctests(old: str, new: str, own: Collection[str]) -> tuple[str, ...]:
    """Digests of those in the new file that are the model's. Raises `Unusable` unless the user's are all there."""
    before, after = ({digest(" ".join(each.split())) for each in _DOCTEST.findall(code)} for code in (old, new))
    if not (users := before.difference(own)) <= after:
        raise Unusable("the reply changes or leaves out a doctest of the file")
    return tuple(sorted(after - users))


def with_tests_of(old: str, new: str) -> str:
    """The new file with the old one's tests, and none of its own."""
    theirs = [(old[start:end], is_top) for start, end, is_top in _tests(old)]
    nested = [text.split() for text, is_top in theirs if not is_top]
    for start, end, is_top in reversed(list(_tests(new))):
        if not is_top and new[start:end].split() in nested:
            nested.remove(new[start:end].split())
        else:
            new = new[:start] + new[end:].lstrip("\n")
    if nested:
        raise Unusable("the reply changes or leaves out tests that stand inside a module of the file")
    return "\n\n".join([new.rstrip(), *(text for text, is_top in theirs if is_top)]) + "\n"


def _tests(source: str) -> Iterator[tuple[int, int, bool]]:
    """Where each item that is only for tests starts and ends, and whether it is at the top level."""
    code = "".join(
        " " * len(text) if _PROSE.match(str(kind)) else text
        for _, kind, text in RustLexer().get_tokens_unprocessed(source)
    )
    end = 0
    while marked := _MARKED.search(code, end):
        start, end, depth = marked.start(), len(code), 0
        for sign in re.compile(r"[][(){};]").finditer(code, marked.end()):
            depth += (sign[0] in "[({") - (sign[0] in "])}")
            if depth < 0 or (not depth and sign[0] in "};"):
                end = sign.start() if depth else sign.end() + code.startswith(";", sign.end())
                break
        above = re.search(r"(?m)(^//.*\n)*\Z", source[:start])  # the comments on it
        yield above.start() if above else start, end, code.count("{", 0, start) == code.count("}", 0, start)
