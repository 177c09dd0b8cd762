"""Verdicts as JUnit XML, for a CI server to show."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from xpshifu.cli.results import Result
from xpshifu.files import text
from xpshifu.files.problem import Problem
from xpshifu.files.safe import drawable
from xpshifu.state.wording import case_rows


def write_junit(path: Path, results: Sequence[Result], problems: Sequence[Problem]) -> None:
    """Whatever keeps a task from being green is a failure or an error here too."""
    before = text.read(path)
    if before and "<testsuite" not in before[:500]:
        raise Problem("this file is not a JUnit report, so it is left alone. Choose another name", str(path))
    root = Element("testsuites", name="xpshifu")
    for result in results:
        suite, entry = SubElement(root, "testsuite", name=_safe(str(result.path))), result.task.settings.name
        for case in result.task.cases:
            verdict, kind = result.verdicts[case.key], "failure"
            rows = [] if verdict.passed else [row for _, row in case_rows(case, verdict, entry, 96)]
            message = "" if verdict.passed else f"expected {case.expectation(200)}, got {verdict.actual[:200]}"
            _case(suite, case.title(entry), kind if verdict.status == "fail" else "error", message, "\n".join(rows))
        if result.status in ("suspect", "unverified"):
            _case(suite, result.status, "failure", result.suspect or "the task has no cases")
    for problem in problems:
        _case(SubElement(root, "testsuite", name=_safe(problem.file or "xpshifu")), "set-up", "error", str(problem))
    for element in (root, *root):
        for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(attribute, str(len(list(element.iter(tag)))))
    indent(root)
    text.write(path, f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n', replacing=before)


def _case(suite: Element, name: str, kind: str, message: str, detail: str = "") -> None:
    case = SubElement(suite, "testcase", classname=suite.get("name", ""), name=_safe(name))
    if message:
        SubElement(case, kind, message=_safe(message)).text = _safe(detail)


def _safe(words: str) -> str:
    return re.sub("[\ufffe\uffff]", "?", drawable(words))
