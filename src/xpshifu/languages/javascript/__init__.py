"""JavaScript and TypeScript."""

import json
import posixpath
import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from tree_sitter import Node

from xpshifu.files.problem import Problem, count
from xpshifu.files.safe import shorten
from xpshifu.languages.javascript import definitions as defined
from xpshifu.languages.javascript.definitions import DEFAULT, Definition
from xpshifu.languages.javascript.stub import stub, with_stub
from xpshifu.languages.javascript.tree import Module, Piece, field, local_names, module_of, pieces_in, text_of, walk
from xpshifu.languages.language import Block, Literals, Mutant, Read, Spliced, digest
from xpshifu.task.task import MANIFEST, SCRIPTS, Task


class JavaScript:
    def __init__(self, target: str) -> None:
        self._typed = target.endswith("ts")
        self.name, self.fence = ("TypeScript", "typescript") if self._typed else ("JavaScript", "javascript")
        # A default export with no name of its own goes by its file's.
        stem = re.sub(r"\W+(\w?)", lambda gap: gap[1].upper(), posixpath.basename(target).partition(".")[0])
        self._anonymous = stem if stem.isidentifier() else f"_{stem}"

    def default_entry(self, source: str) -> str:
        name = defined.default_name(self._module(source))
        return self._anonymous if name in (None, DEFAULT) else str(name)

    def verify(self, task: Task) -> None:
        settings, module = task.settings, self._module(task.source or "")
        owner, _, method = settings.name.partition(".")
        alone = f"class _ {{ {stub(task, 'method')} }}" if method else stub(task, self.kind(task))
        if line := module.error_line():
            raise Problem(f"not valid {self.name}. Mend it first", settings.target, line)
        if self._module(alone).error_line() or not re.fullmatch(r"[\w$]+(\.[\w$]+)?", settings.name):
            raise task.mistake(
                "entry", f'entry must be a name or a signature, as in "slugify(title)", not {settings.entry!r}'
            )
        found = defined.named(module, settings.name, self._anonymous)
        if len(found) > 1:
            message = f"{settings.name} is defined here and on line {found[0].node.start_point.row + 1}. Remove one"
            raise Problem(message, settings.target, found[1].node.start_point.row + 1)
        if method and not found and not any(each.is_class for each in defined.named(module, owner)):
            raise task.mistake(
                "entry", f"{settings.target} has no class {owner}. To have it written, use `entry: {owner}`"
            )
        if not (method or found) and owner in local_names(list(walk(module.root, _is_not_a_function))):
            raise Problem(
                f"{owner} is not a function or class at the top level, so it cannot be the entry", settings.target
            )
        entry = self._entry(self.with_stub(task), settings.name)
        takes_any = not entry or entry.is_class or "..." in entry.listed or "arguments" in text_of(entry.body)
        most = len(pieces_in(entry.parameters)) or len(entry.names) if entry and entry.parameters else 0
        for case in task.calls:
            if any(step.kwargs for step in case.steps):
                raise Problem("JavaScript has no arguments by name. Put an object in input", case.file, case.line)
            if not (takes_any or case.before) and len(case.args) > most:
                fix = "To pass one list, write input: [[…]]" if most == 1 else "Remove the extra ones"
                raise Problem(
                    f"{settings.name} takes {count(most, 'argument')}, input has {len(case.args)}. {fix}",
                    case.file,
                    case.line,
                )

    def kind(self, task: Task) -> str:
        name = task.settings.name
        entry = self._entry(task.source or "", name)
        is_class = task.settings.entry.startswith("class ") or (
            name[:1].isupper() and any(c.before for c in task.calls)
        )
        return "method" if "." in name else "class" if (entry.is_class if entry else is_class) else "function"

    def signature(self, task: Task) -> str:
        name = task.settings.name
        entry = self._entry(self.with_stub(task), name)
        if entry is None or entry.is_class:
            return name
        return " ".join(
            f"{'async ' * entry.has('async')}{name}{entry.listed}{field(entry.node, 'return_type')}".split()
        )

    def with_stub(self, task: Task) -> str:
        source = task.source or ""
        if self._entry(source, task.settings.name):
            return source
        return with_stub(
            self._module(source), task.settings.name, stub(task, self.kind(task)), as_module=self.is_module(task)
        )

    def is_module(self, task: Task) -> bool:
        """Whether the target is an ES module, and not CommonJS."""
        target, pieces = task.settings.target, self._module(task.source or "").pieces
        if any(piece.node.type in ("import_statement", "export_statement") for piece in pieces):
            return True
        if target.endswith((".cjs", ".mjs", ".mts")) or any(
            piece.imports or "exports" in piece.text for piece in pieces
        ):
            return target.endswith((".mjs", ".mts"))
        with suppress(ValueError, AttributeError, RecursionError):
            manifest = next((text for path, text in task.files.items() if path.endswith(MANIFEST)), "{}")
            return self._typed or bool(json.loads(manifest).get("type") == "module")
        return False

    def is_exported(self, code: str, name: str) -> bool:
        found = self._entry(code, name)
        exports = (each for each in self._module(code).pieces if re.search(r"^export\b|\bexports\b", each.text[:99]))
        return any((found and each is found.piece) or (not each.binds and name in each.uses) for each in exports)

    def is_stub(self, code: str, entry: str) -> bool:
        found = self._entry(code, entry)
        return found is not None and found.is_unwritten

    def excerpt(self, code: str, entry: str) -> str:
        module = self._module(code)
        texts = (module.data[piece.lead : piece.node.end_byte].decode() for piece in self._working(code, entry))
        return "\n\n".join(texts) + "\n"

    def entry_text(self, code: str, entry: str) -> str:
        found = self._entry(code, entry)
        piece = found and (found.member or found.piece)
        return f"{self._module(code).indent_at(piece.node.start_byte)}{piece.text}\n" if piece else ""

    def description(self, code: str, entry: str) -> str:
        found = self._entry(code, entry)
        piece = found and (found.member or found.piece)
        comment = self._module(code).data[piece.lead : piece.node.start_byte].decode() if piece else ""
        return re.sub(r"(?m)^[ \t]*(/\*+|//+|\*(?!/)) ?|\s*\*/", "", comment).strip()

    def undocumented(self, code: str, entry: str) -> str:
        found, module = self._entry(code, entry), self._module(code)
        piece = found and (found.member or found.piece)
        return module.edited([(piece.lead, piece.node.start_byte, "")]) if piece else code

    def entry_line(self, code: str, entry: str) -> int:
        found = self._entry(code, entry)
        return found.node.start_point.row + 1 if found else 1

    def opening(self, task: Task, description: str) -> str:
        code, name = self.with_stub(task), task.settings.name
        comment = textwrap.indent(description.strip().replace("*/", "* /"), " * ", lambda line: True).replace(
            " \n", "\n"
        )
        found = self._entry(code, name)
        start = (
            found.piece.text if found and (found.is_class or found.member) else f"function {self.signature(task)} {{"
        )
        return f"/**\n{comment}\n */\n{start.replace('function async', 'async function', 1)}"

    def outline(self, source: str) -> str:
        module = self._module(source)
        bodies = [each.body for each in defined.definitions(module) if not each.is_class]
        edits = [(body.start_byte, body.end_byte, "{ … }") for body in bodies]
        texts = (
            module.edited(
                [each for each in edits if piece.node.start_byte <= each[0] < piece.node.end_byte], piece.node
            )
            for piece in module.pieces
            if not piece.imports and (piece.binds or "exports" in piece.text[:20] or piece.fills)
        )
        return "".join(f"{shorten(text, 100 if '{ … }' not in text else 2_000)}\n" for text in texts)

    def beside(self, code: str, entry: str, own: Collection[str]) -> str:
        found = self._entry(code, entry)
        others = (each for each in self._module(code).pieces if each.binds and not (found and each is found.piece))
        return "".join(
            f"{each.text}\n" if each.imports else self.outline(each.text)
            for each in others
            if digest(each.text) not in own
        )

    def related(self, code: str, entry: str, target: str, read: Read) -> dict[str, str]:
        found: dict[str, list[str]] = {}
        pieces = dict.fromkeys([*self._working(code, entry), *self._module(code).pieces])
        for source, name, local in (each for piece in pieces for each in piece.imports if each[0].startswith(".")):
            base = posixpath.normpath(posixpath.join(posixpath.dirname(target), source))
            paths = [
                base,
                re.sub(r"js$", "ts", base),
                *(base + start + end for start in ("", "/index") for end in SCRIPTS),
            ]
            for path, text in ((path, text) for path in paths if path.endswith(SCRIPTS) and (text := read(path))):
                other = JavaScript(path)
                is_whole = name in (DEFAULT, "*")
                names = (
                    [other.default_entry(text), *re.findall(rf"\b{re.escape(local)}\.([\w$]+)", code)]
                    if is_whole
                    else [name]
                )
                found.setdefault(path, []).extend(piece.text for each in names for piece in other._working(text, each))
                break
        return {path: "\n\n".join(dict.fromkeys(texts)) + "\n" for path, texts in found.items() if texts}

    def shape(self, code: str, entry: str) -> tuple[str, ...]:
        nodes = [
            node for root in self._roots(code, entry) for node in walk(root, lambda n: n.type != "throw_statement")
        ]
        local = local_names(nodes)
        words = (text_of(node)[:40] for node in nodes if not node.children and node.type not in ("comment", ";"))
        return tuple("local" if word in local else word for word in words)

    def literals(self, code: str, entry: str) -> Literals:
        from xpshifu.languages.javascript.literals import literals

        return literals([piece.node for piece in self._working(code, entry) if not piece.imports])

    def mutants(self, code: str, entry: str, most: int) -> list[Mutant]:
        from xpshifu.languages.javascript.mutate import mutants

        return mutants(self._module(code), self._roots(code, entry), most)

    def statement_lines(self, code: str, entry: str) -> list[range]:
        from xpshifu.languages.javascript.mutate import statements

        return [
            range(each.start_point.row + 1, each.end_point.row + 2) for each in statements(self._roots(code, entry))
        ]

    def runnable(self, code: str, entry: str, *, traced: bool) -> str:
        if not traced:
            return code
        from xpshifu.languages.javascript.mutate import with_tracing

        return with_tracing(self._module(code), self._roots(code, entry))

    def examples(self, source: str, entry: str) -> Iterator[str]:
        from xpshifu.languages.javascript.literals import examples

        return examples(self._module(source), entry)

    def parses(self, code: str) -> bool:
        return self._module(code).error_line() is None

    def splice(self, task: Task, into: str, blocks: Sequence[Block], own: Collection[str]) -> Spliced:
        from xpshifu.languages.javascript.offer import offer_in
        from xpshifu.languages.javascript.splice import Splicer

        name = task.settings.name
        old = self._entry(into, name)
        assert old, "the code always has at least a stub"
        is_ours = not self._entry(task.source or "", name) or digest(f"header of {old.name}") in own
        splicer = Splicer(self._module(into), old, own, typed=self._typed, as_module=self.is_module(task))
        is_free = is_ours and (old.is_class or "(" not in task.settings.entry)
        return splicer.spliced(*offer_in(blocks, old, name, self._typed, self.name), is_free=is_free)

    def _module(self, source: str) -> Module:
        return module_of(source, self._typed)

    def _entry(self, code: str, entry: str) -> Definition | None:
        return next(iter(defined.named(self._module(code), entry, self._anonymous)), None)

    def _working(self, code: str, entry: str) -> list[Piece]:
        """The entry's statement, and those that it uses."""
        module, found = self._module(code), self._entry(code, entry)
        names = found.piece.uses | found.piece.binds if found else {entry}
        used = module.closure(names)
        return [piece for piece in module.pieces if piece in used or (found and piece is found.piece)]

    def _roots(self, code: str, entry: str) -> list[Node]:
        """The bodies of the entry and of the functions that it uses."""
        found, working = self._entry(code, entry), self._working(code, entry)
        others = (
            each for each in defined.definitions(self._module(code)) if each.piece in working and not each.is_class
        )
        helpers = [each.body for each in others if not (each.member or (found and each.piece is found.piece))]
        return [*helpers, found.body] if found else helpers


def _is_not_a_function(node: Node) -> bool:
    return node.type not in ("statement_block", "class_body", "formal_parameters", "arrow_function")
