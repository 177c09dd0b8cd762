"""A test runner's own account of its tests: JUnit XML, TAP, or the summary of cargo or unittest."""

import re
from collections.abc import Sequence
from contextlib import suppress
from xml.etree import ElementTree

from msgspec import Struct

_TAP = re.compile(r"^( *)(not )?ok \d+ *-? *(.*?) *(?:# *(?i:(SKIP|TODO))\b.*)?$", re.MULTILINE)
_CARGO = re.compile(r"^test (.+?) \.\.\. (ok|FAILED|ignored)", re.MULTILINE)
_SCRIPT = re.compile(r"\S+\.[cm]?[jt]s")


class Tally(Struct, frozen=True):
    """Tests by name. Each that failed has what the runner said of it."""

    source: str
    passed: list[str]
    failed: dict[str, str]
    skipped: list[str]
    whole: bool = True  # whether the run reached its end


def tally_of(reports: Sequence[bytes], printed: str) -> Tally | None:
    return _junit(reports) or _tap(printed) or _cargo(printed) or _unittest(printed)


def _junit(reports: Sequence[bytes]) -> Tally | None:
    roots = []
    for report in reports:
        with suppress(ElementTree.ParseError, ValueError, LookupError):
            roots += [ElementTree.fromstring(report)] if b"<!ENTITY" not in report else []
    if not (roots := [root for root in roots if root.tag in ("testsuite", "testsuites")]):
        return None
    tally = Tally("JUnit XML", [], {}, [])
    for case in (case for root in roots for case in root.iter("testcase")):
        name = ".".join(filter(None, (case.get("classname"), case.get("name"))))
        if failure := [*case.findall("failure"), *case.findall("error")]:
            detail = [row[1:].strip() for row in (failure[0].text or "").split("\n") if row.startswith("E ")]
            tally.failed[name] = "\n".join(detail) or failure[0].get("message") or failure[0].text or ""
        elif name and not _SCRIPT.fullmatch(case.get("name", "")):
            (tally.passed if case.find("skipped") is None else tally.skipped).append(name)
    return tally


def _tap(printed: str) -> Tally | None:
    results, plans = list(_TAP.finditer(printed)), re.findall(r"(?m)^1\.\.(\d{1,9})\b", printed)
    if not (results or plans):
        return None
    planned = bool(plans) and sum(map(int, plans)) == sum(not each[1] for each in results)
    tally = Tally("TAP", [], {}, [], planned and not re.search(r"(?m)^Bail out!", printed))
    for each, following in zip(results, [*results[1:], None], strict=False):
        name = each[3] or each[0].replace("not ", "").strip()
        if each[4]:
            tally.skipped.append(name)
        elif each[2]:
            said = printed[each.end() : following.start() if following else None][:2_000]
            tally.failed[name] = re.sub(
                r"(?ms)^ *(---|(duration_ms|type|location|failureType):.*?)$\n|^ *stack:.*", "", said
            )
        elif not _SCRIPT.fullmatch(name):  # Node counts a file as a test when it ends before reporting any
            tally.passed.append(name)
    return tally


def _cargo(printed: str) -> Tally | None:
    begun = len(re.findall(r"(?m)^running \d+ tests?$", printed))
    if not begun:
        return None
    tally = Tally("cargo", [], {}, [], begun == len(re.findall(r"(?m)^test result: ", printed)))
    for name, result in _CARGO.findall(printed):
        if result == "FAILED":
            tally.failed[name] = printed.partition(f"---- {name} stdout ----\n")[2].strip().partition("\n\n")[0]
        else:
            (tally.passed if result == "ok" else tally.skipped).append(name)
    if not (tally.passed or tally.failed):  # `cargo test -q` names only the failures
        counts = re.findall(r"(?m)^test result: \w+\. (\d{1,6}) passed", printed)
        tally.passed.extend(_numbered(sum(map(int, counts))))
        tally.failed.update(re.findall(r"(?ms)^---- (\S+) stdout ----\n\s*(.*?)\n\n", printed))
    return tally


def _unittest(printed: str) -> Tally | None:
    summary = re.search(r"(?m)^Ran (\d{1,6}) tests? in .*\n\n(?:OK|FAILED|NO TESTS RAN)(.*)", printed)
    if not summary:
        return None
    failed = dict(re.findall(r"(?m)^(?:FAIL|ERROR): (.*)\n(?:.*\n){1,40}?(\w.*(?:Error|Exception).*)", printed))
    skipped = sum(map(int, re.findall(r"skipped=(\d{1,6})", summary[2])))
    return Tally("unittest", _numbered(int(summary[1]) - len(failed) - skipped), failed, ["a test"] * skipped)


def _numbered(tests: int) -> list[str]:
    return [f"test {number + 1}" for number in range(min(tests, 10**6))]
