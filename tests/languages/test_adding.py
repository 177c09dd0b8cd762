"""A language takes one class and one line."""

from kit import check, make_task, open_session, to_green
from xpshifu import languages
from xpshifu.languages.whole_file import WholeFile


class Shell(WholeFile):
    """Functions of `sh`, which take words and print their result."""

    def kind(self, task):
        return "function"

    def signature(self, task):
        return task.settings.name

    def opening(self, task, description):
        return "".join(f"# {line}\n" for line in description.splitlines()) + f"{task.settings.name}() {{"

    def runnable(self, code, entry, *, traced):
        words = ["sh", "-c", f'{code}\n{entry} "$@"', entry]
        return f"import subprocess\ndef {entry}(*args): return subprocess.check_output([*{words!r}, *args], text=True)"


async def test_a_new_language_goes_from_red_to_green(tmp_path, monkeypatch):
    monkeypatch.setitem(languages.BY_ENDING, ".sh", f"{__name__}:Shell")
    cases = '- {input: Ada, output: "hello, Ada\\n"}\n- {input: Grace, output: "hello, Grace\\n"}\n'
    make_task(tmp_path, xpshifu_yaml="target: greet.sh\nentry: greet\n", cases_yaml=cases)
    wrong, right = (f'greet() {{\n  echo "{word}, $1"\n}}\n' for word in ("bye", "hello"))
    session = open_session(tmp_path, *(f"```sh\n{code}```" for code in (wrong, right)))
    assert (await check(session)).status == "red"
    state = await to_green(session)
    await session.close()
    assert (state.status, [each.outcome for each in state.rounds]) == ("green", ["candidate", "kept"])
    assert (tmp_path / "greet.sh").read_text() == right
