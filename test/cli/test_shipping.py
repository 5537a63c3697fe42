"""What `embed` and `export` refuse, and that they change no input. Other tools judge their output in test/interop."""

import shutil
import struct

import pytest
from macho_layout import UUID, Image, check_copy
from support import TESTDATA, frames, marked_line, symbolize, xinspect


@pytest.fixture
def hello(tmp_path):
    shutil.copytree(TESTDATA / "hello/hello-macos.dSYM", tmp_path / "hello-macos.dSYM")
    return shutil.copy(TESTDATA / "hello/hello-macos", tmp_path / "hello-macos")


def refusal(*arguments, **options):
    result = xinspect(*arguments, **options)
    assert result.returncode == 2 and result.stdout == ""
    return result.stderr


def test_a_copy_answers_as_the_dsym_did(hello, tmp_path):
    expected = frames(symbolize(hello, ["main"])[0])
    assert xinspect("embed", hello, "-o", tmp_path / "out/copy").returncode == 0
    shutil.rmtree(tmp_path / "hello-macos.dSYM")
    check_copy(hello.read_bytes(), (tmp_path / "out/copy").read_bytes())
    assert frames(symbolize(tmp_path / "out/copy", ["main"])[0]) == expected and expected[0][1] == "hello.c"


@pytest.mark.parametrize("command", ["embed", "export --format sym", "export --format dsym"])
def test_no_input_is_overwritten(hello, tmp_path, command):
    (tmp_path / "alias").symlink_to(hello)
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/file").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    for output in hello, "alias", "hello-macos.dSYM/Contents/Resources/DWARF/hello-macos", "folder":
        assert "cannot write" in refusal(*command.split(), hello, "-o", output, cwd=tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_what_cannot_be_rewritten_is_refused(hello, tmp_path):
    data = hello.read_bytes()
    at = Image(data).commands[UUID]
    for changed, said in [(data[:at] + struct.pack("<I", 0x7F) + data[at + 4:], "0x7f"),
                          (data + b"payload", "after __LINKEDIT"),
                          (data[:-100], "past the end"), ((TESTDATA / "hello/hello-linux").read_bytes(), "Mach-O"),
                          ((TESTDATA / "debugmap/main.o").read_bytes(), "another kind")]:
        hello.write_bytes(changed)
        assert said in refusal("embed", hello, "-o", tmp_path / "copy") and not (tmp_path / "copy").exists()


def test_a_missing_dsymutil_is_named(tmp_path):
    said = refusal("export", "--format", "dsym", TESTDATA / "debugmap/shapes", "-o", tmp_path / "out", "--dsymutil",
                   tmp_path / "absent")
    assert "absent" in said and not (tmp_path / "out").exists()


def test_a_symbol_file_needs_all_of_the_debug_info_unless_told(tmp_path):
    binary = shutil.copy(TESTDATA / "homes/split", tmp_path)
    assert "--allow-partial" in refusal("export", "--format", "sym", binary, "-o", "out", cwd=tmp_path)
    assert not (tmp_path / "out").exists()
    assert xinspect("export", "--format", "sym", binary, "-o", "out", "--allow-partial", cwd=tmp_path).returncode == 0


def test_a_symbol_file_has_the_inlined_call_of_the_source(tmp_path):
    source = TESTDATA / "homes/greet.c"
    text = xinspect("export", "--format", "sym", TESTDATA / "homes/embedded", "--module-name", "a\nb").stdout
    assert text.splitlines()[0].endswith(" a\\x0ab") and "\nINLINE_ORIGIN 0 shout\n" in text
    assert f"\nINLINE 0 {marked_line(source, 'call')} 0 0 " in text
