"""Putting the user's comments back into a body that the model has rewritten."""

from collections.abc import Mapping

from xpshifu.files.problem import count
from xpshifu.files.text import lines


def with_comments(body: str, old: str, comments: Mapping[int, str], elsewhere: str = "") -> tuple[str, int]:
    """Each goes by its line, where that is still there. Also gives how many found no place.

    `comments` are those of the `old` body, by row from 0.
    """
    rows, old_rows = lines(body), lines(old)
    stripped, indents = [row.strip() for row in rows], list(map(indent_of, rows))
    code = [row.strip().removesuffix(comments.get(number, "")).strip() for number, row in enumerate(old_rows)]
    lost = 0
    for number, comment in reversed(list(comments.items())):
        if comment in body or comment in elsewhere:
            continue
        about = next((line for line in code[number:] if line), "")
        leads = bool(rows) and not any(code[:number]) and not code[number]
        at = stripped.index(about) if stripped.count(about) == 1 else 0 if leads else None
        if at is None:
            lost += 1
        elif code[number]:
            rows[at] = f"{rows[at].rstrip()}{old_rows[number].strip().removeprefix(code[number])}\n"
        else:
            rows[at] = f"{indents[at]}{' ' * comment.startswith('*')}{comment}\n{rows[at]}"
    return "".join(rows), lost


def loss_note(lost: int) -> tuple[str, ...]:
    return (f"it drops {count(lost, 'comment')} of yours, with the lines that they were about",) * bool(lost)


def indent_of(text: str) -> str:
    return text[: len(text) - len(text.lstrip(" \t"))]
