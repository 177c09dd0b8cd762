import subprocess

import pytest

from kit import make_task
from xpshifu.files.problem import Problem
from xpshifu.languages import read_task
from xpshifu.task.folder import TaskFolder


def faults(path):
    return [str(fault.problem()) for fault in read_task(*TaskFolder(path).read()).faults]


def test_the_project_is_the_git_tree_else_the_package_else_the_task(tmp_path):
    task = make_task(tmp_path / "repo/package/task")
    assert TaskFolder(task).root == task
    (task.parent / "pyproject.toml").touch()
    assert TaskFolder(task).root == task.parent
    (tmp_path / "repo/.git").mkdir()
    assert TaskFolder(task).root == tmp_path / "repo"


def test_the_home_folder_is_never_the_project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".git").mkdir()
    task = make_task(tmp_path / "task")
    assert TaskFolder(task).root == task
    with pytest.raises(Problem, match="cannot be the home folder"):
        TaskFolder(tmp_path)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("context: [../secret.py]", "leads outside the project"),
        ("context: [link.py]", "leads outside the project"),
        ("cases: ../cases.yaml", "leads outside the project"),
        ("context: [.env.local]", "is private"),
        ("context: [.git/config]", "is private"),
        ("context: [cases.yaml]", "holds cases"),
        ("context: [ignored.py]", "git-ignored"),
        ("context: [missing.py]", "does not exist"),
    ],
)
def test_a_task_cannot_name_what_it_should_not_see(tmp_path, setting, cause):
    (tmp_path / "secret.py").write_text("KEY = 1")
    task = make_task(tmp_path / "task", xpshifu_yaml=f"target: a.py\nentry: f\n{setting}\n", ignored_py="KEY = 1")
    subprocess.run(["git", "init", "-q", task], check=True)
    (task / ".gitignore").write_text("ignored.py\n")
    (task / ".env.local").write_text("KEY = 1")
    (task / "link.py").symlink_to(tmp_path / "secret.py")
    (found,) = faults(task)
    assert found.startswith("xpshifu.yaml:3: ")
    assert cause in found
    assert "KEY" not in "".join(TaskFolder(task).read()[0].values())


def test_a_spec_that_links_out_of_the_project_is_not_read(tmp_path):
    (tmp_path / "secret").write_text("KEY")
    task = make_task(tmp_path / "task", spec_md=None)
    (task / "spec.md").symlink_to(tmp_path / "secret")
    assert "leads outside" in faults(task)[0]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x = (\n", "maths.py:1: not valid Python"),
        ("def double(n): ...\ndef double(n): ...\n", "maths.py:2: double is defined here and on line 1"),
    ],
)
def test_a_target_that_cannot_be_worked_on_says_why(tmp_path, code, message):
    assert faults(make_task(tmp_path, maths_py=code))[0].startswith(message)
