"""A target in any language that the model writes whole, for a task that has a check and no entry."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath

from xpshifu.languages.language import Block, Literals, Mutant, Read, Spliced, Unusable, has_placeholder
from xpshifu.task.task import Task

_COMMAND = re.compile(r"\s*(\$ |(gcc|cc|make|cargo|go|npm|node|python3?|pip|pytest|javac|rustc) |\./)")


class WholeFile:
    def __init__(self, target: str) -> None:
        from pygments.lexers import find_lexer_class_for_filename

        lexer = find_lexer_class_for_filename(PurePosixPath(target).name)
        self.name, self.fence = (lexer.name, lexer.aliases[0]) if lexer and lexer.aliases else ("text", "text")

    def verify(self, task: Task) -> None:
        pass  # the check is the only judge of the file

    def kind(self, task: Task) -> str:
        return "file"

    def signature(self, task: Task) -> str:
        return PurePosixPath(task.settings.target).name

    def with_stub(self, task: Task) -> str:
        return task.source or ""

    def is_stub(self, code: str, entry: str) -> bool:
        return not code.strip()

    def excerpt(self, code: str, entry: str) -> str:
        return code

    entry_text = undocumented = excerpt

    def runnable(self, code: str, entry: str, *, traced: bool) -> str:
        return code

    def description(self, code: str, entry: str) -> str:
        return ""

    def entry_line(self, code: str, entry: str) -> int:
        return 1

    def opening(self, task: Task, description: str) -> str:
        return ""

    def outline(self, source: str) -> str:
        return ""

    def beside(self, code: str, entry: str, own: Collection[str]) -> str:
        return ""

    def related(self, code: str, entry: str, target: str, read: Read) -> dict[str, str]:
        return {}

    def shape(self, code: str, entry: str) -> tuple[str, ...]:
        return tuple(re.findall(r"\w+|\S", code))

    def literals(self, code: str, entry: str) -> Literals:
        return Literals([], [])

    def mutants(self, code: str, entry: str, most: int) -> list[Mutant]:
        return []

    def statement_lines(self, code: str, entry: str) -> list[range]:
        return []

    def examples(self, source: str, entry: str) -> Iterator[str]:
        return iter(())

    def parses(self, code: str) -> bool:
        return True

    def splice(self, task: Task, into: str, blocks: Sequence[Block], own: Collection[str]) -> Spliced:
        """With no parser to ask, the file is the longest fenced block that is not a quotation or a command."""
        quoted = {text.strip() for text in (into, *task.context.values())}
        fenced = [block for block in blocks[1:] if block.code.strip() and not _COMMAND.match(block.code)]
        if not fenced:
            raise Unusable("the reply has no block of code")
        block = max(fenced, key=lambda block: (block.code.strip() not in quoted, len(block.code)))
        if not block.closed:
            raise Unusable("the reply was cut off in the middle of the code")
        if has_placeholder(block.code):
            raise Unusable("the reply leaves out part of the code, with a placeholder in its place")
        from xpshifu.languages.inline_tests import own_doctests, with_tests_of

        old = task.source or ""
        code = with_tests_of(old, block.code) if self.name == "Rust" else block.code.rstrip() + "\n"
        return Spliced(code, own_doctests(old, code, own))
