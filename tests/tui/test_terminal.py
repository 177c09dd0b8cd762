"""The real command in a real pseudo-terminal."""

import os
import re
import select
import subprocess
import sys
from contextlib import contextmanager

from kit import RIGHT, make_task


@contextmanager
def running(folder, **environment):
    master, slave = os.openpty()
    # As the terminal's controlling process, so that it is told when the terminal closes.
    start = (
        "import os, sys; os.close(os.open(os.ttyname(0), os.O_RDWR)); from xpshifu.cli import main; sys.exit(main())"
    )
    words = [sys.executable, "-c", start, folder, "--model", "m", "--base-url", "http://127.0.0.1:1/v1"]
    environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24", **environment}
    with subprocess.Popen(
        words, stdin=slave, stdout=slave, stderr=slave, env=environment, start_new_session=True
    ) as app:
        os.close(slave)
        with open(master, "r+b", buffering=0) as terminal:
            try:
                yield app, terminal
            finally:
                app.kill()


def read_until(terminal, text):
    seen = b""
    while text.encode() not in seen:
        assert select.select([terminal], [], [], 30)[0], seen
        seen += terminal.read(65536)
    return seen


def test_an_input_methods_text_arrives_and_q_gives_the_terminal_back(folder):
    with running(folder) as (app, terminal):
        assert not re.search(rb"\x1b\[>\d+u", read_until(terminal, "next:"))  # the kitty protocol would lose it
        terminal.write('a"你好" -> 1\r'.encode())
        read_until(terminal, "added")
        terminal.write(b"q")
        read_until(terminal, "\x1b[?1049l")
        assert app.wait(30) == 0
    assert 'input: ["你好"]' in (folder / "cases.yaml").read_text()


def test_no_color_means_no_colour_codes_and_green_is_still_a_word(tmp_path):
    with running(make_task(tmp_path, maths_py=RIGHT), NO_COLOR="1") as (_, terminal):
        seen = read_until(terminal, "next:")
        terminal.write(b" ")
        seen += read_until(terminal, "GREEN 3/3")
    codes = {int(code) for found in re.findall(rb"\x1b\[([\d;]+)m", seen) for code in found.split(b";")}
    assert codes <= {0, 1, 2, 4, 7, 39, 49}


def test_the_app_ends_with_its_terminal(folder):
    with running(folder) as (app, terminal):
        read_until(terminal, "next:")
        terminal.close()
        assert app.wait(30) != 0
