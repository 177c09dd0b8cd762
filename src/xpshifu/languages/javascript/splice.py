"""Putting an attempt into the target. Only the entry and what it newly needs change."""

import json
from collections.abc import Collection, Iterable

from xpshifu.languages.javascript.definitions import Definition, definitions
from xpshifu.languages.javascript.entry import Edit, Refit
from xpshifu.languages.javascript.tree import Module, Piece, free_names, module_of, text_of
from xpshifu.languages.language import Spliced, Unusable, digest

_STANDARD = ("assert", "fs", "os", "path", "querystring", "util", "vm", "zlib")


class Splicer:
    def __init__(self, target: Module, old: Definition, own: Collection[str], *, typed: bool, as_module: bool) -> None:
        self._target, self._old, self._own = target, old, own
        self._typed, self._as_module = typed, as_module

    def spliced(self, offer: Module, new: Definition, *, is_free: bool) -> Spliced:
        """The entry's header `is_free` where the user has not written it."""
        target, old = self._target, self._old
        refit = self._refit(offer, new, is_free)
        entry = module_of(target.edited(refit.edits, old.piece.node), self._typed).root
        selves = {old.name.partition(".")[0], *old.piece.binds, *new.piece.binds}
        leftovers = self._leftovers()
        staying = [piece for piece in target.pieces if piece not in leftovers]
        taken = {name for piece in staying for name in piece.binds} | selves

        # The offer comes last, so what it defines replaces what the model wrote before.
        inherited = [piece for piece in leftovers if not any(map(offer.binds, piece.binds | {piece.fills}))]
        beside = [piece for piece in (*inherited, *offer.pieces) if piece is not new.piece]
        pool = module_of("".join(f"{text_of(piece.declaration)}\n" for piece in beside), self._typed)
        needed = pool.closure(free_names(entry), without=taken)
        helpers = [piece for piece in needed if not piece.imports]
        if clash := sorted(name for piece in helpers for name in piece.binds & taken):
            raise Unusable(f"the reply would change {clash[0]}, which the rest of the file owns")
        used = free_names(entry).union(*(piece.uses for piece in helpers)) - taken
        imports = [line for piece in needed for line in self._import_lines(piece, used)]
        # A name that the rest of the file uses and does not define is a global, which a new one would hide.
        others = (each for each in staying if each is not old.piece and (each.binds or "exports" not in each.text))
        relied_on = {name for piece in others for name in piece.uses} - taken - {*_STANDARD}
        if hidden := sorted(name for piece in needed for name in piece.binds & used & relied_on):
            raise Unusable(f"the reply would change {hidden[0]}, which the rest of the file uses")
        text = "".join([text_of(entry), *(piece.text for piece in helpers)])
        missing = [name for name in _STANDARD if name in used and not pool.binds(name) and f"{name}." in text]
        mended = [self._import_line(f"node:{name}", "default", name) for name in missing]

        edits = [*refit.edits, *map(self._removal, leftovers), *self._insertion([*imports, *mended], staying)]
        edits += [(old.piece.lead, old.piece.lead, "".join(f"{piece.text}\n\n" for piece in helpers))]
        code = target.edited(edits)
        if module_of(code, self._typed).error_line():
            raise Unusable("the code does not fit into the file")
        offered = {name: piece for piece in offer.pieces if not piece.imports for name in piece.binds - selves}
        notes = [*refit.notes, *(f"added `{line}`" for line in mended)]
        notes += [
            f"left {name} as the file has it"
            for piece in staying
            for name in sorted(piece.binds & offered.keys())
            if text_of(offered[name].declaration).split() != text_of(piece.declaration).split()
        ]
        header = [f"header of {old.name}"] * is_free
        wrote = (*refit.wrote, *map(digest, (*imports, *mended, *header, *(piece.text for piece in helpers))))
        lacks = any(
            f"{name}(" in text for name in used if not pool.binds(name) and name[0].islower() and "parse" not in name
        )
        return Spliced(code, wrote, tuple(notes), incomplete=lacks)

    def _refit(self, offer: Module, new: Definition, is_free: bool) -> Refit:
        old, refit = self._old, Refit(self._target, offer, self._typed, self._own)
        if old.is_class != new.is_class:
            raise Unusable(f"{old.name} must be a {'class' if old.is_class else 'function'}")
        if old.is_class:
            refit.members(old, new, "", is_free=is_free)
        elif old.member and new.member:
            owner, offered = (
                next(each for each in definitions(module) if each.is_class and each.piece is definition.piece)
                for module, definition in ((self._target, old), (offer, new))
            )
            refit.members(owner, offered, old.name.partition(".")[2], is_free=is_free)
        else:
            refit.function(old, new, is_free=is_free)
        return refit

    def _leftovers(self) -> list[Piece]:
        """What the model wrote for earlier attempts, and may now replace or drop."""
        target, old = self._target, self._old
        mine = [piece for piece in target.pieces if digest(piece.text) in self._own and piece is not old.piece]
        wanted = {name for piece in target.pieces if mine and piece not in (*mine, old.piece) for name in piece.uses}
        shared = target.closure(wanted, without=old.piece.binds)
        return [piece for piece in mine if piece not in shared]

    def _removal(self, piece: Piece) -> Edit:
        rest = self._target.data[piece.node.end_byte :]
        others = any(each.imports and digest(each.text) not in self._own for each in self._target.pieces)
        blank = rest[:1] == b"\n" if piece.imports and others else len(rest) - len(rest.lstrip(b"\n"))
        return piece.node.start_byte, piece.node.end_byte + blank, ""

    def _insertion(self, imports: Iterable[str], staying: list[Piece]) -> list[Edit]:
        """Below the imports and directives at the top of the file, or else above its first statement."""
        text = "".join(f"{line}\n" for line in dict.fromkeys(imports))
        top = [
            piece
            for piece in staying
            if piece.lead < self._old.piece.lead and (piece.imports or piece.text[0] in "'\"")
        ]
        if not (text and top):
            first = self._target.pieces[0].lead
            return [(first, first, f"{text}\n")] * bool(text)
        at = self._target.data.find(b"\n", top[-1].node.end_byte) + 1
        at = min(at or len(self._target.data), self._old.piece.lead)
        return [(at, at, "\n" * (not top[-1].imports) + text)]

    def _import_lines(self, piece: Piece, used: Collection[str]) -> list[str]:
        """Cut down to the names that are used, and in the file's own kind of module."""
        if piece.imports and piece.binds <= set(used) and (piece.node.type == "import_statement") == self._as_module:
            return [piece.text]
        return [self._import_line(*each) for each in piece.imports if each[2] in used]

    def _import_line(self, source: str, name: str, local: str) -> str:
        if name not in ("default", "*"):
            local = f"{{ {name if name == local else name + (' as ' if self._as_module else ': ') + local} }}"
        if self._as_module:
            return f"import {'* as ' * (name == '*')}{local} from {json.dumps(source)};"
        return f"const {local} = require({json.dumps(source)});"
