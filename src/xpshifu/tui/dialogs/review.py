"""For this input, which is right? One key answers."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace
from textual.widget import Widget

from xpshifu.files.safe import shorten
from xpshifu.steps.questions import Option, Question
from xpshifu.tui.dialogs.dialog import Dialog, Sheet, moved
from xpshifu.tui.rows import Row, wrapped

ERROR, EDIT, REJECT = "!", "e", "x"
_LONGEST = 2_000


class Review(Dialog[str]):
    """Its answer is an option's number, or one of the three keys above."""

    def __init__(self, question: Question, left: int, spelled: Callable[[str], str]) -> None:
        # With two answers on offer, no key that is pressed by habit may choose one.
        self._default = len(question.options) == 1
        super().__init__(f"Which is right?  {left} to go", f"{'enter accept · ' * self._default}esc later")
        options = tuple(Option(spelled(each.result), each.whose) for each in question.options)
        self._question = replace(question, call=spelled(question.call), options=options)
        self._sheet = Sheet(lambda sheet: setattr(sheet, "rows", self._rows(sheet.width))).add_class("bare")

    def parts(self) -> Iterable[Widget]:
        self._sheet.styles.height = min(len(self._rows(min(self.app.size.width, 76) - 5)), self.app.size.height - 2)
        yield self._sheet

    def pressed(self, key: str) -> bool:
        key = "1" if key in ("enter", "y") and self._default else key
        if key in (ERROR, EDIT, REJECT, *(str(number + 1) for number in range(len(self._question.options)))):
            self.answer(key)
            return True
        return moved(self._sheet, key)

    def _rows(self, width: int) -> list[Row]:
        question = self._question
        kind = f"  {question.kind}" * (question.kind != question.name)
        rows: list[Row] = [[(question.name, "plain bold"), (kind, "muted")]] * bool(question.name)
        rows += wrapped(shorten(question.call, _LONGEST), width, "accent bold", hang=2)
        for text, style in ((question.why, "muted"), (question.remark, "warning")):
            rows += wrapped(shorten(text, _LONGEST), width, style) if text else []
        rows.append([])
        choices = [
            (str(n + 1), f"{shorten(each.result, _LONGEST)}   ({each.whose})")
            for n, each in enumerate(question.options)
        ]
        for key, text in (
            *choices,
            (ERROR, "an error"),
            (EDIT, "something else; edit the case"),
            (REJECT, "no case for this"),
        ):
            first, *rest = wrapped(text, width - 3)
            rows += [[(f"{key}  ", "accent bold"), *first], *([("   ", "plain"), *row] for row in rest)]
        return rows
