"""Breakpad's symbol files as editors, shells and older tools leave them."""

import pytest

from support import frames, symbolize, xinspect

HEAD = "MODULE Linux x86_64 222222222222222222222222222222220 oven\nFILE 1 ofen-\u00e4\U0001f525.c\n"
FILE = "ofen-\u00e4\U0001f525.c"
BAKE = "FUNC 1000 40 0 bake\n1000 40 3 1\n"


def ask(folder, contents, address):
    (folder / "oven.sym").write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return frames(symbolize(folder / "oven.sym", [address])[0])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_and_windows_line_endings(tmp_path, encoding):
    text = "\ufeff" + (HEAD + BAKE).replace("\n", "\r\n")
    assert ask(tmp_path, text.encode(encoding), 0x1010) == [("bake", FILE, 3)]


def test_the_last_record_needs_no_newline(tmp_path):
    assert ask(tmp_path, HEAD + BAKE + "PUBLIC 1040 0 turn", 0x1040) == [("turn", None, 0)]
    assert ask(tmp_path, HEAD + BAKE.strip(), 0x1010) == [("bake", FILE, 3)]


@pytest.mark.parametrize("last", ["1020 20 45 1", "1020 20 4", "1020 2", "INLINE 0 5 1 0 1000 2"])
def test_a_last_record_that_may_be_cut_inside_a_number_is_left_out(tmp_path, last):
    text = HEAD + "FILE 12 tray.c\nFUNC 1000 40 0 bake\n1000 20 3 1\n" + last
    assert ask(tmp_path, text, 0x1020) == [("bake", None, 0)]
    assert ask(tmp_path, text, 0x1000) == [("bake", FILE, 3)]
    assert "cut off" in xinspect("symbolize", tmp_path / "oven.sym", "0x1020").stderr


def test_the_first_form_of_inline_records(tmp_path):
    text = HEAD + """FILE 2 bake.h
FILE 3 scorch.h
INLINE_ORIGIN 0 2 bake(int, int)
INLINE_ORIGIN 1 3 scorch
FUNC 1000 40 0 serve
INLINE 0 10 0 1000 20
INLINE 1 6 1 1010 8
1000 10 5 2
1010 8 3 3
1018 8 7 2
1020 20 11 1
"""
    assert ask(tmp_path, text, 0x1012) == [
        ("scorch", "scorch.h", 3), ("bake(int, int)", "bake.h", 6), ("serve", FILE, 10)]
