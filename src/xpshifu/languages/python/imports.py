"""Imports that a program can add for itself, so that they cost no call to the model."""

import ast
import builtins
import sys
from collections.abc import Collection, Iterator

from xpshifu.languages.python.module import Piece

_HOMES = {
    "typing": "Any Callable Dict FrozenSet Generator Iterable Iterator List Literal Mapping NamedTuple Optional "
    "Sequence Set Tuple Type TypeVar Union",
    "collections": "Counter OrderedDict defaultdict deque namedtuple",
    "functools": "cache cmp_to_key lru_cache partial reduce wraps",
    "itertools": "accumulate chain combinations groupby islice permutations product zip_longest",
    "math": "ceil factorial floor gcd isclose isqrt lcm prod sqrt",
    "heapq": "heapify heappop heappush",
    "dataclasses": "dataclass",
    "datetime": "date timedelta timezone",
    "decimal": "Decimal ROUND_HALF_UP",
    "fractions": "Fraction",
    "pathlib": "Path",
    "copy": "deepcopy",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}
# Modules whose names are more often a slip for a variable, or that act when imported.
_NOT_GUESSED = {"this", "antigravity", "code", "token", "test", "site", "types", "numbers", "keyword", "array", "queue"}


def is_builtin(name: str) -> bool:
    return hasattr(builtins, name) or name.startswith("__")


def standard_import(name: str, code: str) -> str | None:
    if name == "datetime" and not any(f"datetime.{part}" in code for part in ("date", "time")):
        return "from datetime import datetime\n"
    if name in _HOME_OF:
        return f"from {_HOME_OF[name]} import {name}\n"
    if name in sys.stdlib_module_names and name not in _NOT_GUESSED and f"{name}." in code:
        return f"import {name}\n"
    return None


def narrowed(piece: Piece, needed: Collection[str]) -> Iterator[str]:
    """An import statement cut down to the names that are needed."""
    node = piece.node
    assert isinstance(node, ast.Import | ast.ImportFrom)
    kept = [each for each in node.names if (each.asname or each.name.partition(".")[0]) in needed]
    if isinstance(node, ast.Import):
        yield from (ast.unparse(ast.Import([each])) + "\n" for each in kept)
    elif kept:
        yield ast.unparse(ast.ImportFrom(node.module, kept, node.level)) + "\n"
