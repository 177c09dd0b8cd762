"""Tasks around functions of published packages: python benchmarks/packages.py [CALLS]

Each package is fetched into a scratch folder. For each function, a task is made with `xpshifu new --from`, and its
cases are recorded by running the original on the calls below. Then one token of the function is changed, and the cases
must go red. Given the original as the reply, they must go green and leave the tree as it was. Last, with CALLS, the
model (chosen as for `xpshifu run`) has that many calls to repair the same break.
"""

import asyncio
import contextlib
import io
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from shared_model import Shared

from xpshifu.cli import main as xpshifu
from xpshifu.files.text import read, write
from xpshifu.languages import language_of
from xpshifu.models.model import Finish, Tokens
from xpshifu.session.loop import Budget, go
from xpshifu.session.session import Session
from xpshifu.task import case_file
from xpshifu.task.case_lines import parse_lines
from xpshifu.user.config import Config

PYPI = {
    "humanize==4.17.0": {
        "src/humanize/number.py:apnumber": ["0", "4", "9", "10", '"7"', '"foo"'],
        "src/humanize/lists.py:natural_list": ['["a"]', '["a", "b"]', "[1, 2, 3]"],
        "src/humanize/filesize.py:naturalsize": ["1", "300", "1000", "3000000", "3000, binary=True"],
    },
    "inflection==0.6.1": {
        "src/inflection/__init__.py:ordinal": ["1", "2", "11", "23", "112", "-1021"],
        "src/inflection/__init__.py:camelize": ['"device_type"', '"device_type", False', '"io"'],
    },
    "packaging==26.4": {
        "src/packaging/utils.py:canonicalize_name": ['"Foo_Bar"', '"a.b--c"', '"-x", validate=True'],
    },
    "semver==3.2.2": {
        "src/semver/version.py:Version.match": [
            'Version(1, 2, 3).match(">=1.2.3")',
            'Version(1, 2, 3).match("<1.0.0")',
            'Version(0, 9, 1, "rc.1").match("0.9.1")',
            'Version(1).match("x")',
        ],
    },
    "boltons==26.2.0": {
        "src/boltons/strutils.py:ordinalize": ["1", "12", "23", "111", '"x"'],
        "src/boltons/mathutils.py:clamp": ["1, 0, 5", "-3, 0, 5", "9, 0, 5", "1, 5, 0", "2, 2, 2"],
    },
    "python-slugify==10.0.1": {
        "src/slugify/slugify.py:smart_truncate": ['"one two three", 7', '"one two three", 8, True', '"one", 0']
    },
}
NPM = {
    "ms@2.1.3": {"index.js:fmtShort": ["5", "1000", "90000", "3600000", "-172800000"]},
    "escape-html@1.0.3": {"index.js:escapeHtml": ['"plain"', '"<a>"', '"a&b\'c"', "12"]},
    "semver@7.8.6": {"functions/clean.js:clean": ['" =v1.2.3 "', '"1.2"', '"v2.0.0-rc.1"']},
    "camelcase@9.0.0": {"index.js:camelCase": ['"foo-bar"', '""', '"A"', '["foo", "bar"]', "1"]},
    "dot-prop@10.2.0": {"index.js:hasProperty": ['{"a": {"b": 1}}, "a.b"', '{"a": 1}, "b"', '1, "a"']},
}
BREAKS = [
    *((" == ", " != "), (" === ", " !== "), (" < ", " <= "), (" >= ", " > "), (" + 1", " + 2"), (" % 100", " % 10")),
    *((".lower()", ".upper()"), ("if not ", "if "), ("if (!", "if ("), (".trim()", ""), ("[2:]", "[1:]"), ("+ ", "- ")),
]


def sh(*words, cwd):
    return subprocess.run(words, cwd=cwd, check=True, capture_output=True, text=True).stdout


def fetched(package, folder):
    folder.mkdir()
    if package in PYPI:
        sh(sys.executable, "-m", "venv", ".venv", cwd=folder)
        sh(".venv/bin/pip", "install", "--no-compile", package, cwd=folder)
        sh(".venv/bin/pip", "install", "--no-compile", "--no-deps", "--target", "src", package, cwd=folder)
    else:
        with tarfile.open(folder / sh("npm", "pack", "-s", package, cwd=folder).strip()) as archive:
            archive.extractall(folder, filter="data")
        folder /= "package"
    (folder / ".gitignore").write_text(".venv\nspecs\n")
    sh("git", "init", cwd=folder)
    sh("git", "add", "-A", cwd=folder)
    return folder


class Original:
    name = "the original"

    def __init__(self, text):
        self.text = text

    async def prepare(self, progress):
        pass

    async def stream(self, request):
        yield Tokens(f"````\n{self.text}````")
        yield Finish("stop")

    async def aclose(self):
        pass


def save(path, code):
    """With the file's own newlines, or lack of a last one."""
    write(path, code, replacing=read(path))


async def after(folder, model, calls):
    shutil.rmtree(folder / ".xpshifu", ignore_errors=True)
    session = Session(folder, Config(), lambda: model, log=None)
    await go(session, Budget(calls, 20_000, 240), "green" if calls else "run")
    await session.close()
    return session.state


async def record(folder, calls):
    session = Session(folder, Config(), None, log=None)
    entry, code = session.state.task.settings.name, session.state.code
    lines = [call if "." in entry else f"{entry}({call})" for call in calls]
    answers = await session.observe(code, parse_lines("\n".join(f"{each} -> None" for each in lines), entry))
    await session.close()
    stated = "\n".join(f"{line} -> {answer}" for line, answer in zip(lines, answers, strict=True))
    (folder / "cases.yaml").write_text("".join(map(case_file.written, parse_lines(stated, entry))))


async def row(root, source, calls, model, budget):
    folder, target = root / "specs" / source.rpartition(":")[2], root / source.rpartition(":")[0]
    with contextlib.redirect_stdout(io.StringIO()):
        assert xpshifu(["new", str(folder), "--from", f"{root}/{source}"]) == 0
    await record(folder, calls)
    state = await after(folder, None, 0)
    original, text = state.code, language_of(state.task).entry_text(state.code, state.task.settings.name)
    start = text.rfind('"""') + 1  # past the docstring
    for old, new in (each for each in BREAKS if each[0] in text[start:]):
        broken = original.replace(text.strip(), (text[:start] + new.join(text[start:].rsplit(old, 1))).strip())
        save(target, broken)
        if (red := (await after(folder, None, 0)).status) == "red":
            break
    restored = (await after(folder, Original(text), 1)).status
    untouched = all(line.startswith("A  ") for line in sh("git", "status", "--porcelain", cwd=root).splitlines())
    repaired = ""
    if budget:
        save(target, broken)
        mended = await after(folder, model, budget)
        repaired = f"{mended.status}, {mended.spent.calls} calls, {mended.spent.tokens:,} tokens"
    save(target, original)
    change = f"`{old.strip()}` to `{new.strip()}`" if new.strip() else f"no `{old}`"
    return [state.task.settings.name, len(calls), state.status, change, red, restored, json.dumps(untouched), repaired]


async def main(scratch, budget):
    model = await Shared.load() if budget else None
    print("| package | entry | cases | original | break | then | given back | tree as it was | the model |")
    print("|---" * 9 + "|")
    for number, (package, functions) in enumerate((PYPI | NPM).items()):
        root = fetched(package, scratch / str(number))
        for source, calls in functions.items():
            print("|", " | ".join(map(str, [package, *await row(root, source, calls, model, budget)])), "|", flush=True)
    if model:
        await model.model.aclose()


with tempfile.TemporaryDirectory() as scratch:
    asyncio.run(main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 0))
