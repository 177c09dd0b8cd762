"""A test runner's own account of its tests: JUnit XML, TAP, or the summary of cargo or unittest."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Literal
from xml.etree import ElementTree

from msgspec import Struct
from msgspec.structs import replace

_TAP = re.compile(r"^( *)(not )?ok(?: (\d+))?(?!\S) *-? *(.*)$", re.MULTILINE)
_DIRECTIVE = re.compile(r"(?<!\\)# *(SKIP|TODO)", re.IGNORECASE)
_TAP_NOISE = re.compile(r"^ *(---|(duration_ms|type|location|failureType):.*?)$\n|^ *(stack:|\.\.\.$).*", re.M | re.S)
_CARGO = re.compile(r"^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)", re.MULTILINE)
_SCRIPT = re.compile(r"\S+\.[cm]?[jt]s|/.*\.[cm]?[jt]s")
Ending = Literal["passed", "failed", "skipped"]
Test = tuple[str, Ending, str]  # its name, and last what the runner said of it


class Tally(Struct, frozen=True):
    """Tests by name. Each that failed has what the runner said of it."""

    source: str
    passed: list[str]
    failed: dict[str, str]
    skipped: list[str]
    whole: bool = True  # whether the run reached its end
    silent: int = 0  # files that ended before they reported any test, each of which Node calls a pass

    @property
    def size(self) -> int:
        """Without the files that failed to load."""
        return len(self.passed) + len(self.skipped) + sum(not _SCRIPT.fullmatch(name) for name in self.failed)


def tally_of(reports: Sequence[bytes], printed: str) -> Tally | None:
    return _junit(reports) or _tap(printed) or _cargo(printed) or _unittest(printed)


def _tally(source: str, tests: Iterable[Test], *, whole: bool = True) -> Tally:
    """Tests of one name are numbered, so that one's pass cannot hide another's failure."""
    tally, seen, silent = Tally(source, [], {}, [], whole), Counter[str](), 0
    for name, ending, said in tests:
        seen[name] += 1
        unique = name + f" ({seen[name]})" * (seen[name] > 1)
        if ending == "failed":
            tally.failed[unique] = said
        elif _SCRIPT.fullmatch(name):
            silent += 1
        else:
            (tally.passed if ending == "passed" else tally.skipped).append(unique)
    return replace(tally, silent=silent)


def _junit(reports: Sequence[bytes]) -> Tally | None:
    roots = []
    for report in reports:
        with suppress(ElementTree.ParseError, ValueError, LookupError):
            roots += [ElementTree.fromstring(report)] if b"<!ENTITY" not in report else []
    if not (roots := [root for root in roots if root.tag in ("testsuite", "testsuites")]):
        return None
    tests: list[Test] = []
    for case in (case for root in roots for case in root.iter("testcase")):
        own = case.get("name", "")
        name = own if _SCRIPT.fullmatch(own) else ".".join(filter(None, (case.get("classname"), own)))
        if failure := [*case.findall("failure"), *case.findall("error")]:
            if "on teardown" in failure[0].get("message", "") and tests and tests[-1][:2] == (name, "failed"):
                continue  # pytest lists such a test twice
            detail = [row[1:].strip() for row in (failure[0].text or "").split("\n") if row.startswith("E ")]
            tests.append((name, "failed", "\n".join(detail) or failure[0].get("message") or failure[0].text or ""))
        elif name:
            tests.append((name, "passed" if case.find("skipped") is None else "skipped", ""))
    return _tally("JUnit XML", tests)


def _tap(printed: str) -> Tally | None:
    plans = re.findall(r"(?m)^1\.\.(\d{1,9})\b", printed)
    results = [each for each in _TAP.finditer(printed) if plans or each[3]]  # a bare "ok" may be anyone's word
    if not (results or plans):
        return None
    tests: list[Test] = []
    finished: list[tuple[int, bool]] = []  # the depth of each result that no group has closed, and whether it failed
    for number, each in enumerate(results, 1):
        directive, depth, members = _DIRECTIVE.search(each[4]), len(each[1]), []
        name = each[4][: directive.start() if directive else None].strip() or f"test {number}"
        failed = bool(each[2] and not directive)
        while finished and finished[-1][0] > depth:
            members.append(finished.pop()[1])
        finished.append((depth, failed))
        if failed and not any(members):
            said = printed[each.end() : results[number].start() if number < len(results) else None][:2_000]
            tests.append((name, "failed", re.sub(rf"(?m)^ {{{depth}}}", "", _TAP_NOISE.sub("", said))))
        elif not members:  # else it only sums up its group
            tests.append((name, "skipped" if directive else "passed", ""))
    planned = bool(plans) and sum(map(int, plans)) == sum(not each[1] for each in results)
    return _tally("TAP", tests, whole=planned and not re.search(r"(?m)^Bail out!", printed))


def _cargo(printed: str) -> Tally | None:
    begun = len(re.findall(r"(?m)^running \d+ tests?$", printed))
    if not begun:
        return None
    said = dict(re.findall(r"(?ms)^---- ([^\n]+) stdout ----\n\s*(.*?)\n(?:\n|note: run with)", printed))
    endings: dict[str, Ending] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
    # A doctest is named by its line, which moves with every edit above it.
    tests: list[Test] = [
        (re.sub(r" \(line \d+\)", "", name), endings[word], said.get(name, ""))
        for name, word in _CARGO.findall(printed)
    ]
    if not tests:  # `cargo test -q` names only the failures
        counts = re.findall(r"(?m)^test result: \w+\. (\d{1,6}) passed", printed)
        tests += _numbered(sum(map(int, counts)), "passed")
        tests += [(name, "failed", text) for name, text in said.items()]
    return _tally("cargo", tests, whole=begun == len(re.findall(r"(?m)^test result: ", printed)))


def _unittest(printed: str) -> Tally | None:
    summaries = re.findall(r"(?m)^Ran (\d{1,6}) tests? in .*\n\n(?:OK|FAILED|NO TESTS RAN)(.*)", printed)
    if not summaries:
        return None
    failed: dict[str, str] = {}
    for report in re.split(r"(?m)^={70}\n", printed)[1:]:
        if name := re.match(r"(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+(?: \(\S+\))?)", report):  # less any subtest
            errors = re.findall(r"(?m)^  .*\n(\w.*)", report.partition("\n\n")[0])
            failed.setdefault(name[1], errors[0] if errors else "")
    skipped = sum(int(each) for _, rest in summaries for each in re.findall(r"skipped=(\d{1,6})", rest))
    tests = _numbered(sum(int(ran) for ran, _ in summaries) - len(failed) - skipped, "passed")
    tests += [(name, "failed", said) for name, said in failed.items()]
    return _tally("unittest", tests + _numbered(skipped, "skipped"))


def _numbered(tests: int, ending: Ending) -> list[Test]:
    return [(f"{ending} test {number + 1}", ending, "") for number in range(min(tests, 10**6))]
