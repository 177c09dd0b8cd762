"""The parts of the project's other files that an entry imports."""

import ast
import posixpath
import re
import sys
from collections.abc import Callable, Iterator

from xpshifu.languages.language import Read
from xpshifu.languages.python.module import Module, Piece, module_of

_LEVELS = 8  # of folders above the target in which a package may begin
_HOPS = 3  # of modules that only pass a name on


def related(code: str, entry: str, target: str, read: Read) -> dict[str, str]:
    """By path. What the entry uses comes first, then whatever else its file imports by name."""
    module = module_of(code)
    working = module.working(entry)
    used = {name for piece in working for name in piece.uses}
    found: dict[str, dict[Piece, None]] = {}
    for wanted in (used.__contains__, lambda name: True):
        for path, pieces in _imported(module, wanted, "".join(each.text for each in working), target, read, _HOPS):
            found.setdefault(path, {}).update(dict.fromkeys(pieces))
    return {
        path: "\n".join(piece.text for piece in sorted(pieces, key=lambda piece: piece.start))
        for path, pieces in found.items()
        if pieces and path != target
    }


def _imported(
    module: Module, wanted: Callable[[str], bool], text: str, path: str, read: Read, hops: int
) -> Iterator[tuple[str, list[Piece]]]:
    for node in (piece.node for piece in module.pieces if piece.is_import and hops):
        assert isinstance(node, ast.Import | ast.ImportFrom)
        level, base = (node.level, node.module or "") if isinstance(node, ast.ImportFrom) else (0, "")
        for alias in (each for each in node.names if wanted((each.asname or each.name).partition(".")[0])):
            # It is a module, whose attributes the text names, or else a name in one.
            names = set(re.findall(rf"\b{re.escape(alias.asname or alias.name)}\.(\w+)", text))
            located = _located(f"{base}.{alias.name}".lstrip("."), level, path, read)
            if not located and isinstance(node, ast.ImportFrom):
                located, names = _located(base, level, path, read), {alias.name}
            if located:
                other_path, other = located
                yield other_path, [piece for piece in other.closure(names) if not piece.is_import]
                yield from _imported(other, names.__contains__, "", other_path, read, hops - 1)


def _located(name: str, level: int, importer: str, read: Read) -> tuple[str, Module] | None:
    if not level and name.partition(".")[0] in sys.stdlib_module_names:
        return None
    starts = ["../" * (level - 1)] if level else [f"{'../' * up}{src}" for up in range(_LEVELS) for src in ("", "src/")]
    for start in starts:
        for ending in (".py", "/__init__.py") if name else ("__init__.py",):
            path = posixpath.normpath(
                posixpath.join(posixpath.dirname(importer), start + name.replace(".", "/") + ending)
            )
            if (source := read(path)) is not None:
                try:
                    return path, module_of(source)
                except SyntaxError:
                    return None
    return None
