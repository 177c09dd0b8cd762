"""What a run of the project's own tests comes to, and what that rests on."""

import re
from zlib import crc32

from msgspec import Struct
from msgspec.structs import replace

from xpshifu.files.problem import count
from xpshifu.files.safe import encodable, shorten
from xpshifu.languages import language_of
from xpshifu.runners.tally import Tally
from xpshifu.runners.verdict import Status, Tests, Verdict
from xpshifu.task.task import Task

_NAMED, _TOLD = 50, 3  # failures
_CLEAN_EXIT = re.compile(
    r"(\b\w*[eE]xit|\bquit)\(\s*(0|EXIT_SUCCESS)?\s*\)|\braise SystemExit(\(0?\))?$|\bexit 0\b", re.MULTILINE
)
_NOT_FOUND = 127
_PRINTED = 2_000  # characters from each end


class Ended(Struct, frozen=True):
    """A status of None is a run that was stopped: by its `trouble`, or else by its time-out."""

    status: int | None
    printed: str = ""
    tally: Tally | None = None
    trouble: str = ""
    timeout: float = 0


def judge_suite(command: str, ended: Ended, *, sees_target: bool, own: str) -> Verdict:
    """`own` is the target's name as a module."""
    tally, status = ended.tally, ended.status
    printed = ended.printed
    if len(printed) > 2 * _PRINTED:
        printed = f"{printed[:_PRINTED]}\n…\n{printed[-_PRINTED:]}"

    def verdict(result: Status, actual: str, note: str = "", *, blocked: bool = False) -> Verdict:
        failures = list(tally.failed.items())[:_TOLD] if tally else []
        told = "\n".join(f"{name}:\n  " + shorten(said.strip(), 600).replace("\n", "\n  ") for name, said in failures)
        tests = Tests(
            "".join(sorted(map(mark_of, tally.passed))) if tally else "",
            tuple(encodable(name) for name in list(tally.failed)[:_NAMED]) if tally else (),
            tuple(encodable(name) for name in tally.skipped[:_NAMED]) if tally else (),
            counted=tally is not None,
            blind=not sees_target,
            size=tally.size if tally and tally.whole else 0,
            silent=bool(tally and tally.silent),
        )
        shown = "" if result == "pass" or told else encodable(printed)
        return Verdict(result, encodable(actual), (), encodable(told), shown, encodable(note), blocked, tests)

    if ended.trouble:
        return verdict("error", ended.trouble)
    if status is None:
        return verdict("timeout", f"no result in {ended.timeout:g} s", "`check_timeout` in xpshifu.yaml allows more")
    if status and not (tally and tally.passed):
        lost = re.search(r"(?m): ([^\s:/]+): (?:command )?not found$", printed) if status == _NOT_FOUND else None
        missing = re.search(r"No module named '?([\w.]+)|Cannot find (?:module|package) '([^./'][^']*)", ended.printed)
        name = lost[1] if lost else missing and (missing[1] or missing[2])
        if name and own not in name.split("."):
            note = f"the check needs {name}, which is not installed where it runs. Install it, or change `check`"
            return verdict("error", f"exit status {status}", note, blocked=True)
    if tally is None:
        if status == 0 and re.search(r"\bpytest\b", command):
            return verdict("error", "pytest ended before it reported any test")
        found = verdict("fail" if status else "pass", f"exit status {status}, with no count of tests")
        errors = re.findall(r"(?m)^.*\berror\b.*:.*\n.*", printed) if status else []  # of a compiler, most likely
        return replace(found, status="error", traceback=encodable("\n".join(errors[:_TOLD]))) if errors else found
    total = len(tally.passed) + len(tally.failed)
    source = f"{len(tally.skipped)} skipped; " * bool(tally.skipped)
    source += f"{count(tally.silent, 'file')} reported no test; " * bool(tally.silent) + f"by {tally.source}"
    if tally.failed:
        return verdict("fail", f"{len(tally.failed)} of {count(total, 'test')} failed ({source})")
    if status or not tally.whole:
        return verdict("fail" if status else "error", f"exit status {status}, after {count(total, 'test')} ({source})",
                       "the tests did not run to their end" * (not tally.whole))  # fmt: skip
    if not tally.passed:
        return verdict("error", f"no test ran ({source})")
    return verdict("pass", f"{count(total, 'test')} passed ({source})")


def doubted(verdict: Verdict, task: Task, code: str) -> Verdict:
    """Where a pass of the check is all that a green would rest on, some passes prove nothing."""
    language, tests = language_of(task), verdict.tests
    if not (verdict.passed and tests):
        return verdict
    if tests.blind:
        said = f"the check passes even with {task.settings.target} destroyed, so it says nothing of this code"
        return replace(verdict, note=said) if task.calls else replace(verdict, status="error", note=said, blocked=True)
    if not task.calls and language.is_stub(code, task.settings.name):
        return replace(verdict, status="fail", note="a stub's pass does not count")
    is_vouched_for = task.calls or (tests.counted and not tests.silent)
    if not is_vouched_for and (leaves := _CLEAN_EXIT.search(language.excerpt(code, task.settings.name))):
        way_out = "Return instead" + ", or have the check print TAP or write JUnit XML" * (not tests.counted)
        return replace(verdict, status="error", note=f"`{leaves[0]}` in the code could give that status. {way_out}")
    return verdict


def mark_of(test: str) -> str:
    return f"{crc32(encodable(test).encode()):08x}"


def loss(before: Tests, after: Tests) -> str:
    """What an attempt costs the check, even where that failed already. It completes the sentence "it …"."""
    if lost := before.passing - after.passing:
        name = next((name for name in (*after.failed, *after.skipped) if mark_of(name) in lost), None)
        more = f" and {len(lost) - 1} more" * (len(lost) > 1)
        return f"breaks {name}{more}, of the check" if name else f"breaks {count(len(lost), 'test')} of the check"
    known = {*before.failed, *before.skipped}
    # Some runners name only the failures. Among the same tests, a new failure is one that passed.
    is_comparable = before.marks and before.size == after.size and len(known) + len(before.passing) >= before.size > 0
    if is_comparable and (name := next((name for name in after.failed if name not in known), None)):
        return f"breaks {name}, of the check"
    if 0 < after.size < before.size and not after.failed:
        return f"leaves the check with {count(after.size, 'test')}, where it had {before.size}"
    dodged = next((name for name in after.skipped if name in before.failed), None)
    return f"has {dodged} skipped" if dodged else ""
