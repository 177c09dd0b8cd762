import os

import pytest

from xpshifu.files import text
from xpshifu.files.problem import Problem

OLD, NEW = "# 解析端口号，范围之外报错\nx = 1\n", "# 解析端口号，范围之外报错\nx = 2\n"
SAVED = {
    "bom": lambda each: each.encode("utf-8-sig"),
    "crlf": lambda each: each.replace("\n", "\r\n").encode(),
    "cr": lambda each: each.replace("\n", "\r").encode(),
    "utf-16": lambda each: each.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda each: b"\xfe\xff" + each.encode("utf-16-be"),
    "gbk": lambda each: each.encode("gbk"),
    "no final newline": lambda each: each.rstrip().encode(),
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_a_file_reads_like_a_clean_one_and_is_written_back_as_it_was(tmp_path, saved):
    path = tmp_path / "有 空格.md"
    path.write_bytes(saved(OLD))
    assert text.read(path) == OLD
    text.write(path, NEW, replacing=OLD)
    assert path.read_bytes() == saved(NEW)


def test_python_source_is_read_and_written_as_python_will_read_it(tmp_path):
    (path := tmp_path / "a.py").write_text(declared := "#!/bin/python\n# coding: gbk\n")
    text.write(path, declared + "x = '中'\n", replacing=declared)
    assert path.read_bytes() == (declared + "x = '中'\n").encode("gbk")
    for encoding in ("gbk", "utf-16"):
        path.write_bytes("x = '中文字符'\n".encode(encoding))
        with pytest.raises(Problem, match="Python cannot read the file"):
            text.read(path)


def test_an_encoding_that_could_be_either_is_not_guessed(tmp_path):
    (tmp_path / "a").write_bytes("- input: São Paulo\n".encode("cp1252"))
    with pytest.raises(Problem, match="cannot tell"):
        text.read(tmp_path / "a")


def test_several_files_are_written_all_or_not_at_all(tmp_path):
    (tmp_path / "a").write_text("a\n")
    with pytest.raises(text.Changed):
        text.write_all([(tmp_path / "a", None, "a\n"), (tmp_path / "b", "new\n", "not there\n")])
    assert (tmp_path / "a").read_text() == "a\n"


def test_mixed_line_ends_stay_mixed(tmp_path):
    path = tmp_path / "a"
    path.write_bytes(b"a\r\nb\n")
    text.write(path, text.read(path) + "c\n", replacing=text.read(path))
    assert path.read_bytes() == b"a\r\nb\nc\n"


def test_a_write_keeps_the_mode_and_follows_a_link(tmp_path):
    (tmp_path / "real").write_text("a\n")
    (tmp_path / "real").chmod(0o750)
    (tmp_path / "link").symlink_to("real")
    text.write(tmp_path / "link", "b\n", replacing="a\n")
    assert (tmp_path / "link").is_symlink()
    assert ((tmp_path / "real").read_text(), (tmp_path / "real").stat().st_mode & 0o777) == ("b\n", 0o750)


@pytest.mark.parametrize("before", ["old\n", None])
def test_a_save_in_the_last_instant_before_ours_wins(tmp_path, monkeypatch, before):
    path = tmp_path / "a"
    if before:
        path.write_text(before)
    monkeypatch.setattr(os, "fsync", lambda _: path.write_text("theirs\n"))
    with pytest.raises(text.Changed):
        text.write(path, "ours\n", replacing=before)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("a", "theirs\n")]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (os.mkfifo, "not a plain file"),
        (os.mkdir, "not a plain file"),
        (lambda path: path.write_bytes(bytes(text.MAX_BYTES + 1)), "limit of 16 MB"),
        (lambda path: path.write_bytes(b"\x89PNG\r\n\x1a\n\x00\x00\x81\xff\x8d"), "Save it as UTF-8"),
    ],
)
def test_what_is_not_a_text_file_is_refused_with_the_cause(tmp_path, make, cause):
    make(tmp_path / "a")
    with pytest.raises(Problem, match=cause):
        text.read(tmp_path / "a")
