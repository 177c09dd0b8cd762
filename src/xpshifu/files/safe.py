"""The one place where outside text is made safe to draw."""

import re

# Control codes, marks that reorder a line, and halves of surrogate pairs.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def drawable(text: str) -> str:
    """The text with everything that a terminal would obey spelled out. Newlines stay."""
    if text.isprintable():
        return text
    text = text.replace("\r\n", "\n").expandtabs(4)
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    return drawable(text).replace("\n", " ")


def encodable(text: str) -> str:
    """The text without the lone surrogates that JSON can carry and UTF-8 cannot."""
    return text.encode(errors="backslashreplace").decode()


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
