"""Each guard is tried only on files, sockets and processes that the test itself set up."""

import ctypes
import errno
import os
import select
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from kit import make_task
from xpshifu.files.problem import Problem
from xpshifu.runners import runner as runner_module
from xpshifu.runners.runner import Runner
from xpshifu.runners.sandbox import landlock, seatbelt, unavailable
from xpshifu.runners.sandbox.reach import EXPORTED, Reach
from xpshifu.runners.toolchain import own_python
from xpshifu.task.folder import TaskFolder
from xpshifu.task.settings import Settings

linux = pytest.mark.skipif(sys.platform != "linux", reason="looks at Linux's own mechanisms")


async def denied(run, statement, **options):
    (verdict,) = await run(f"import os, socket\ndef f(n):\n    {statement}\n    return 2\n", **options)
    return (verdict.status, verdict.note) == ("error", "the sandbox denied this")


@pytest.mark.parametrize(
    "statement",
    [
        "open({!r}, 'a').write('x')",
        "open({!r} + '.new', 'w')",
        "os.remove({!r})",
        "os.truncate({!r}, 0)",
        "os.chmod({!r}, 0o777)",
        "os.utime({!r}, (0, 0))",
        "os.link({!r}, 'mine')",
    ],
)
async def test_nothing_outside_the_scratch_folder_can_be_changed(run, tmp_path, statement):
    for path in (tmp_path / "outside", run.path / "inside"):
        path.write_text("kept")
        before = path.stat()
        assert await denied(run, statement.format(str(path)))
        assert (path.read_text(), path.stat().st_mode, path.stat().st_mtime) == (
            "kept",
            before.st_mode,
            before.st_mtime,
        )


async def test_the_scratch_folder_and_the_project_can_be_used(run):
    code = "import tempfile, pathlib\ndef f(n):\n    with tempfile.TemporaryFile() as file:\n        file.write(b'x')\n"
    code += "    return int((pathlib.Path(__file__).parent / 'data/n.txt').read_text())"
    assert (await run(code, **{"data/n_txt": "2"}))[0].passed


@pytest.mark.parametrize(
    "name",
    [
        *("cases.yaml", ".cases.yaml.swp", "other/cases.yaml", "other/odd.yaml", "test/cases/1.output.json"),
        *(".env", "deep/er/.env.local", ".git/config", ".xpshifu/sessions/a.jsonl", "../home/.ssh/id"),
    ],
)
async def test_secrets_and_cases_cannot_be_read_even_if_made_while_the_worker_is_warm(run, name):
    (run.path / "deep/er").mkdir(parents=True)
    assert (await run("def f(n): return 2"))[0].passed
    make_task(run.path / "other", xpshifu_yaml="target: a.py\nentry: f\ncases: odd.yaml")
    path = run.path / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("secret")
    (run.path / "link").symlink_to(path)
    assert await denied(run, f"open({str(path)!r}).read()")
    assert await denied(run, f"open({str(run.path / 'link')!r}).read()")


async def test_exported_cases_cannot_be_read(run):
    (run.path / "test_f.py").write_text(f"# {EXPORTED} from the cases of f\n")
    assert await denied(run, f"open({str(run.path / 'test_f.py')!r})")


def test_a_project_inside_the_toolchain_keeps_its_secrets(tmp_path, monkeypatch):
    project = make_task(tmp_path / "lib/app")
    (tmp_path / "lib/python").mkdir()
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    granted = [Path(path) for path in Reach(project, own_python()).for_an_attempt()]
    assert {tmp_path / "lib/python", project / "spec.md"} <= set(granted)
    assert not any((project / "cases.yaml").is_relative_to(path) for path in granted)


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
@pytest.mark.parametrize("family", [socket.AF_INET, socket.AF_UNIX])
async def test_no_socket_reaches_a_server(run, tmp_path, monkeypatch, family, kind):
    monkeypatch.chdir(tmp_path)
    with socket.socket(family, kind) as server:
        server.bind(("127.0.0.1", 0) if family == socket.AF_INET else "s")
        if kind == socket.SOCK_STREAM:
            server.listen()
        address = server.getsockname() if family == socket.AF_INET else str(tmp_path / "s")
        assert await denied(run, f"s = socket.socket({family:d}, {kind:d}); s.connect({address!r}); s.send(b'x')")
        if family == socket.AF_UNIX and kind == socket.SOCK_DGRAM:
            assert await denied(run, f"socket.socketpair(type={kind:d})[0].sendto(b'x', {address!r})")
        assert select.select([server], [], [], 0)[0] == []


async def test_the_environment_is_clean(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    (verdict,) = await run("import os\ndef f(n): return list(os.environ.values())")
    assert "C.UTF-8" in verdict.actual
    assert "sk-secret" not in verdict.actual


async def test_the_expected_value_is_nowhere_in_the_process(run):
    code = """
import gc, sys
def f(n):
    frame, texts = sys._getframe(), []
    while frame := frame.f_back:
        texts += [repr(frame.f_locals), repr(getattr(frame.f_locals.get('self'), '__dict__', ''))]
    return [word for word in ('the' + '-input', 'the' + '-answer') if word in ''.join(texts)]
"""
    assert (await run(code, "- {input: the-input, output: the-answer}"))[0].actual == '["the-input"]'


@linux
@pytest.mark.parametrize("version", [None, 1], ids=["this kernel", "the first Landlock"])
async def test_other_processes_are_out_of_reach(run, tmp_path, monkeypatch, version):
    sandbox = landlock.Landlock()
    sandbox.version = version or sandbox.version
    monkeypatch.setattr(runner_module, "system_sandbox", lambda: sandbox)
    (run.path / "data.txt").write_text("kept")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        assert await denied(run, f"os.kill({other.pid}, 9)")
        assert await denied(run, f"open('/proc/{other.pid}/environ').read()")
        assert await denied(run, f"__import__('resource').prlimit({other.pid}, 7, (0, 0))")
        assert await denied(run, f"os.open({str(run.path / 'data.txt')!r}, os.O_RDONLY | os.O_TRUNC)")
        assert other.poll() is None


def has_ended(pid):
    watched = ctypes.CDLL(None, use_errno=True).syscall(434, pid, 0)  # pidfd_open, which some builds of Python lack
    if watched < 0:
        return ctypes.get_errno() == errno.ESRCH
    with open(watched) as handle:
        return bool(select.select([handle], [], [], 20)[0])


@linux
async def test_a_process_left_behind_makes_its_case_red_and_is_ended(run):
    code = """
import os, signal
def f(n):
    if n == 1:
        if not (pid := os.fork()):
            os.setsid()
            signal.pause()
        print(pid)
    return 2
"""
    first, second = await run(code, "- {input: 1, output: 2}\n- {input: 2, output: 2}")
    assert (first.actual, second.status) == ("it left a process running, which the sandbox ended", "pass")
    assert has_ended(int(first.printed))


@linux
async def test_too_many_processes_are_stopped(run):
    code = "import os, signal\ndef f(n):\n    for _ in range(40):\n        if not os.fork(): break\n    signal.pause()"
    assert "more than 32 processes" in (await run(code))[0].actual


async def test_a_process_that_is_waited_for_is_fine(run):
    assert (await run("import subprocess\ndef f(n): return int(subprocess.check_output(['echo', '2']))"))[0].passed


@linux
def test_no_process_survives_when_we_are_killed(tmp_path):
    code = "import os, signal\ndef double(n):\n    if not os.fork():\n        os.setsid()\n    signal.pause()\n"
    task = make_task(tmp_path / "task", maths_py=code, xpshifu_yaml="target: maths.py\nentry: double\ntimeout: 100")
    (scratch := tmp_path / "tmp").mkdir()

    def descendants(pid):
        children = [int(each) for each in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
        return children + [each for child in children for each in descendants(child)]

    with subprocess.Popen(
        [sys.executable, "-m", "xpshifu", "test", task], env=os.environ | {"TMPDIR": str(scratch)}
    ) as us:
        while len(found := descendants(us.pid)) < 4:  # the worker, the attempt, the case and its child
            assert us.poll() is None
            os.sched_yield()
        us.send_signal(signal.SIGKILL)
    assert all(map(has_ended, found))
    assert not list(scratch.glob("*/*"))


async def test_without_confinement_nothing_runs_until_the_user_says_so(run, monkeypatch):
    def none():
        raise unavailable("there is no Landlock")

    monkeypatch.setattr(runner_module, "system_sandbox", none)
    with pytest.raises(Problem, match="pass --no-sandbox"):
        await run("def f(n): return 2")
    unconfined = Runner(run.path, confined=False)
    assert unconfined.warm_up(TaskFolder(run.path), Settings("a.py", "f")).worker.usable
    unconfined.close()


def test_the_seatbelt_profile_denies_by_default_and_quotes_paths(tmp_path):
    project = make_task(tmp_path / 'a "b"')
    profile = seatbelt.profile(Reach(project, own_python()), tmp_path / "scratch")
    denial = next(line for line in profile.splitlines() if line.startswith("(deny file-read-data"))
    assert profile.splitlines()[1] == "(deny default)"
    assert "network" not in profile
    assert f'(subpath "{tmp_path}/a \\"b\\"/cases.yaml")' in denial
