"""What is different on Windows. .ci/windows.sh runs these under Wine, on the unpacked zip."""

import gzip
import json
import lzma
import os
import pty
import re
import shutil
import subprocess
import tarfile
import textwrap
import zipfile
from pathlib import Path

import pytest

from homes import HOMES, INLINED
from stores import add, alone, real_files
from support import ROOT, TESTDATA, XINSPECT, build, frames, report, run, symbolize, tool, xinspect
from web_servers import serve_store

if not os.environ.get("XINSPECT_WINDOWS_PREFIX"):
    pytest.skip("these need the Windows build", allow_module_level=True)

PREFIX = Path(os.environ["XINSPECT_WINDOWS_PREFIX"])
LINUX = os.environ.get("XINSPECT_NATIVE", ROOT / "build/bin/xinspect")
HERE = Path(__file__).parent
WINE = "/usr/lib/wine/wine64"
# No code page has all of these, and the last needs a pair of surrogates.
NAME = "Ünï 漢字 ж 🦀"
GREET = f"{INLINED[0][0]} {INLINED[0][2]}\n{INLINED[1][0]} {INLINED[1][2]}\n"
BINARIES = [(HOMES / "linked", "greet"), (HOMES / "greet", "greet"), (HOMES / "split", "greet"),
            (TESTDATA / "pdb/till.exe", "start")]


@pytest.fixture(autouse=True)
def utf8_names(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")


def windows(path):
    return "Z:" + str(path).replace("/", "\\")


def greet(binary, *flags, **options):
    return frames(symbolize(binary, ["greet"], *flags, **options)[0])


def compiled(source, output, *flags):
    output.parent.mkdir(parents=True, exist_ok=True)
    tool("x86_64-w64-mingw32-gcc", "-Wall", "-Werror", "-municode", HERE / source, "-o", output, *flags)
    return output


def apart(folder):
    """A stripped program, and a folder with its debug file."""
    alone(HOMES / "linked.debug", folder / f"debug {NAME}")
    return alone(HOMES / "linked", folder / NAME), folder / f"debug {NAME}"


def test_paths_have_drives_backslashes_and_any_name(tmp_path):
    program, debug = apart(tmp_path)
    assert greet(windows(program)) != INLINED
    plain = windows(debug)
    for spelling in plain, plain + "\\", f"z:{debug}", "\\\\?\\" + plain, f"..\\{debug.name}":
        assert greet(windows(program), "--debug-dir", spelling, cwd=program.parent) == INLINED, spelling
    assert report("info", windows(program))["files"][0]["path"] == windows(program)
    assert greet(windows(HOMES / "greet.dSYM") + "\\")[-1][:2] == ("greet", "greet.c")


def test_a_path_may_be_longer_than_260_characters(tmp_path):
    folder = tmp_path.joinpath(*["a rather long name for a folder" * 2] * 5)
    add(windows(folder), windows(HOMES / "linked"))
    assert greet(alone(HOMES / "linked", tmp_path / "alone"), "--debug-dir", windows(folder)) == INLINED


def test_lists_have_semicolons_and_the_environment_has_any_name(tmp_path):
    program, debug = apart(tmp_path)
    assert greet(program, env={**os.environ, "XINSPECT_DEBUG_DIRS": f"C:\\windows\\temp;{windows(debug)};"}) == INLINED


def test_a_share_is_used_if_the_user_names_it_and_not_if_a_binary_does(tmp_path):
    """Wine takes a share from a folder of its own, so no network is used."""
    share = Path(os.environ["WINEPREFIX"], "dosdevices/unc/s/out")
    shutil.rmtree(share, ignore_errors=True)
    share.mkdir(parents=True)
    shutil.copy(TESTDATA / "pdb/till.pdb", share)
    program = alone(TESTDATA / "pdb/till.exe", tmp_path / "alone")
    program.write_bytes(program.read_bytes().replace(rb"C:\shop\out\till.pdb", rb"\\s\out\till.pdb".ljust(20, b"\0")))
    assert xinspect("where-is-dwarf", program).returncode == 1
    assert xinspect("where-is-dwarf", program, "--debug-dir", r"\\s\out").returncode == 0
    add(r"\\s\out\store", HOMES / "linked")
    assert xinspect("store", "verify", r"\\s\out\store").returncode == 0


def test_names_in_a_package_are_unicode(tmp_path):
    with zipfile.ZipFile(tmp_path / "app.zip", "w", zipfile.ZIP_DEFLATED) as package:
        package.write(HOMES / "embedded", f"{NAME}/prog")
    assert f"{NAME}/prog" in report("info", tmp_path / "app.zip")["files"][0]["path"]


def test_standard_input_and_output_are_binary():
    log = b"one\r\ntwo\nthree \x1a four\n\xff\n"
    for given in log, gzip.compress(log), lzma.compress(log):
        assert xinspect("symbolize", "--log", "-", input=given, text=False).stdout == log


def from_windows(script, *arguments):
    """Runs Python for Windows, which has `xinspect` as the program's path."""
    start = f"import os, subprocess, sys; xinspect = {windows(PREFIX / 'bin/xinspect.exe')!r}\n"
    result = run(WINE, os.environ["XINSPECT_WINDOWS_PYTHON"], "-c", start + textwrap.dedent(script), *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_a_client_gets_each_reply_through_the_pipes_of_windows():
    script = """
        with subprocess.Popen([xinspect, "addr2line", "-fe", sys.argv[1]], stdin=-1, stdout=-1, bufsize=0) as process:
            for _ in range(3):
                process.stdin.write(b"greet\\r\\n")
                print(process.stdout.readline(), process.stdout.readline()[-10:])"""
    assert from_windows(script, HOMES / "embedded") == f"b'shout\\n' b'greet.c:{INLINED[0][2]}\\n'\n" * 3


def test_temporary_folders_are_removed(tmp_path):
    with tarfile.open(tmp_path / "r.tar", "w") as archive:
        (tmp_path / "response.txt").write_text("--chroot .\n--gc-sections\nstart.o\napple.o\npear.o\n")
        for path in tmp_path / "response.txt", *(TESTDATA / "link").glob("*.o"):
            archive.add(path, f"r/{path.name}")
    (tmp_path / NAME).mkdir()
    os.utime(tmp_path / NAME, (0, 0))
    script = "os.environ['TMP'] = sys.argv[1]; subprocess.run([xinspect, 'gc-sections', '--reproduce', sys.argv[2]])"
    assert "pear" in from_windows(script, windows(tmp_path / NAME), tmp_path / "r.tar")
    assert (tmp_path / NAME).stat().st_mtime > 0 and os.listdir(tmp_path / NAME) == []


def on_terminal(*arguments, **settings):
    ours, theirs = pty.openpty()
    process = subprocess.Popen([XINSPECT, *arguments], stdin=theirs, stdout=theirs, stderr=theirs,
                               env={**os.environ, "TERM": "xterm", **settings})
    os.close(theirs)
    shown = b""
    try:
        while block := os.read(ours, 4096):
            shown += block
    except OSError:
        pass  # The terminal has closed.
    process.wait()
    os.close(ours)
    return shown.decode(errors="replace")


def test_a_console_gets_colour_and_unicode(tmp_path):
    """Wine's console passes on control sequences as text, where that of Windows obeys them."""
    shutil.copy(HOMES / "embedded", tmp_path / "Ünï ж")
    shown = on_terminal("where-is-dwarf", tmp_path / "Ünï ж")
    assert "[1m" in shown and "Ünï" in shown and "ж" in shown
    assert "[1m" not in on_terminal("where-is-dwarf", tmp_path / "Ünï ж", NO_COLOR="1")
    assert "\033" not in xinspect("where-is-dwarf", tmp_path / "Ünï ж").stdout


def test_downloads_go_under_localappdata(tmp_path, server, cache, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME")
    add(tmp_path / "store", HOMES / "linked")
    serve_store(server, tmp_path / "store")
    local = tmp_path / NAME
    # Wine takes the variable from its registry, so a program of Windows' has to set it.
    script = "os.environ['LOCALAPPDATA'] = sys.argv[1]; subprocess.run([xinspect, *sys.argv[2:]])"
    shown = from_windows(script, windows(local), "symbolize", "--json", "--symbol-server", server.url,
                         alone(HOMES / "linked", tmp_path / "alone"), "greet")
    assert frames(json.loads(shown)) == INLINED
    assert list(local.glob("xinspect/symbols/buildid/*/index"))


def answers(program, binary, name, *flags):
    return frames(json.loads(run(program, "symbolize", "--json", *flags, binary, name).stdout))


def share_a_store(tmp_path, first, second):
    store = tmp_path / NAME
    spelt = {XINSPECT: windows(store), LINUX: store}
    assert run(first, "store", "add", spelt[first], *(binary for binary, _ in BINARIES[1:])).returncode == 0
    assert any(path.is_symlink() for path in store.rglob("*")) == (first == LINUX)
    assert run(second, "store", "add", spelt[second], *(binary for binary, _ in BINARIES)).returncode == 0
    for program in first, second:
        result = run(program, "store", "verify", spelt[program])
        assert result.returncode == 0, result.stdout + result.stderr
        for binary, name in BINARIES:
            expected = answers(LINUX, binary, name)
            assert expected[0][2]
            for flags in [], ["--no-index"]:
                copy = alone(binary, tmp_path / "alone")
                assert answers(program, copy, name, "--debug-dir", spelt[program], *flags) == expected
    # Wine cannot remove a Unix link, and either store has some by now.
    assert run(LINUX, "store", "remove", store, *os.listdir(store / "buildid")).returncode == 0
    assert [path for path in real_files(store) if not path.startswith("xinspect-")] == []


def test_linux_reads_and_extends_a_store_from_windows(tmp_path):
    share_a_store(tmp_path, XINSPECT, LINUX)


def test_windows_reads_and_extends_a_store_from_linux(tmp_path):
    share_a_store(tmp_path, LINUX, XINSPECT)


def test_a_store_of_version_1_opens_once_it_is_copied_without_links(tmp_path):
    store = shutil.copytree(TESTDATA / "store/version-1", tmp_path / "store")
    assert greet(alone(HOMES / "linked", tmp_path / "alone"), "--debug-dir", windows(store)) == INLINED
    till = TESTDATA / "pdb/till.exe"
    assert answers(XINSPECT, alone(till, tmp_path / "alone"), "start", "--no-index", "--debug-dir", windows(store)) == \
        answers(LINUX, till, "start")


def test_programs_get_their_arguments_unchanged(tmp_path):
    folder = shutil.copytree(TESTDATA / "link", tmp_path / NAME)
    compiled("recorder.c", tmp_path / f"tools {NAME}/ld.lld.exe")
    words = [f"-L{text}" for text in ("a b", 'say "hi"', "ends\\", "b c\\", 'd\\"e', "%PATH% & ^x", "*", NAME)]
    settings = {**os.environ, "WINEPATH": windows(tmp_path / f"tools {NAME}"), "RECORD": windows(tmp_path / "record")}
    result = xinspect("gc-sections", "--", "ld.lld", "--gc-sections", *words, "start.o", "apple.o", "pear.o",
                      cwd=folder, env=settings)
    recorded = (tmp_path / "record").read_text("utf-16-le").split("\0")
    assert set(words) <= set(recorded), result.stdout + result.stderr

    (tmp_path / "record").unlink()
    shutil.copy(tmp_path / f"tools {NAME}/ld.lld.exe", tmp_path / f"tools {NAME}/dsymutil.exe")
    xinspect("export", "--format", "dsym", TESTDATA / "debugmap/shapes", "-o", tmp_path / "out.dSYM", env=settings)
    assert "-o" in (tmp_path / "record").read_text("utf-16-le").split("\0")


def test_a_link_over_a_program_that_is_running_fails(tmp_path):
    folder = shutil.copytree(TESTDATA / "link", tmp_path / "link")
    script = """
        import shutil
        os.chdir(sys.argv[1])
        link = [xinspect, "gc-sections", "--no-verify", "--json", "--", "ld.lld", "start.o", "apple.o", "pear.o", "-o"]
        subprocess.run([*link, shutil.copy(sys.executable, "idle.exe")], stdout=open("idle.json", "w"))
        subprocess.run([*link, sys.executable], stdout=open("running.json", "w"))"""
    from_windows(script, folder)
    idle, running = (json.loads((folder / name).read_text()) for name in ("idle.json", "running.json"))
    assert idle["failures"] == [] and [failure["cause"] for failure in running["failures"]] == ["output-locked"]


def test_neither_a_batch_file_nor_a_program_in_the_working_folder_is_started(tmp_path):
    folder = shutil.copytree(TESTDATA / "link", tmp_path / "link")
    compiled("recorder.c", folder / "ld.lld.exe")
    (tmp_path / "tools").mkdir()
    for name in "ld.lld.bat", "ld.lld.cmd":
        (tmp_path / "tools" / name).write_text("echo ran > %RECORD%\r\n")
    settings = {**os.environ, "WINEPATH": ".;" + windows(tmp_path / "tools"), "RECORD": windows(tmp_path / "record")}
    for linker in "ld.lld", "ld.lld.bat", windows(tmp_path / "tools/ld.lld.cmd"):
        result = xinspect("gc-sections", "--", linker, "--gc-sections", "start.o", "apple.o", cwd=folder, env=settings)
        assert result.stdout + result.stderr and not (tmp_path / "record").exists()


def test_a_dll_is_looked_for_only_beside_the_program(tmp_path):
    program = alone(PREFIX / "bin/xinspect.exe", tmp_path / "program")
    working = tmp_path / "working"
    alone(PREFIX / "bin/libdwarf.dll", working)
    command = WINE, program, "dwarf", HOMES / "embedded"
    result = run(*command, cwd=working, env={**os.environ, "WINEPATH": windows(working)})
    assert result.returncode == 2 and "libdwarf is not installed" in result.stderr
    alone(PREFIX / "bin/libdwarf.dll", program.parent)
    assert "greet.c" in run(*command).stdout


def test_the_zip_has_every_dll_that_windows_lacks():
    """Wine has some that Windows has not, such as Visual C++'s runtime."""
    system = r"(kernel32|msvcrt|advapi32|bcrypt|crypt32|iphlpapi|normaliz|secur32|ws2_32|api-ms-win-crt-.*)\.dll"
    shipped = {path.name.lower() for path in (PREFIX / "bin").iterdir()}
    for path in [*PREFIX.rglob("*.dll"), *PREFIX.rglob("*.exe")]:
        needed = re.findall(r"^  Name: (.*)", tool("llvm-readobj-22", "--coff-imports", path), re.M)
        assert needed
        assert [name for name in needed if name.lower() not in shipped and not re.fullmatch(system, name, re.I)] == []


def test_each_library_that_is_loaded_on_demand_works(tmp_path):
    """libcurl, libdwarf, libyaml and the checksums have tests of their own."""
    for name in "elf-zlib", "elf-zstd":
        assert "lines" in tool(XINSPECT, "where-is-dwarf", TESTDATA / "formats" / name)
        tool(XINSPECT, "dwarf", "--verify", TESTDATA / "formats" / name)
    assert greet(HOMES / "mini")[0][0] == "greet"
    core = shutil.copy(TESTDATA / "dumps/oven.core", tmp_path)
    for packer, suffix in ("zstd", "zst"), ("lz4", "lz4"), ("xz", "xz"), ("gzip", "gz"), ("bzip2", "bz2"):
        Path(f"{core}.{suffix}").write_bytes(tool(packer, "-c", core, text=False))
        shown = tool(XINSPECT, "stack", "--debug-dir", TESTDATA / "dumps", f"{core}.{suffix}")
        assert "instruction  call 0x401040" in shown, shown


def test_a_thread_ends_with_the_heap_intact(monkeypatch):
    """With this setting Wine overwrites what is freed, and reports a pointer that was read from there."""
    monkeypatch.setenv("WINEDEBUG", "-all,warn+heap,err+heap")
    logs = [TESTDATA / "logs/asan.log", TESTDATA / "logs/apple.ips"] * 20
    said = xinspect("triage", "-j4", "--each", *logs, "--debug-dir", TESTDATA / "logs/symbols")
    assert said.stdout.count('"signature":"') == len(logs) and ":heap:" not in said.stderr


@pytest.mark.parametrize("name, quoted", [("a & b 🦀.log", '"a & b 🦀.log"'), ("it's.log", '"it\'s.log"'),
                                          ("$(b)%c%.log", '"$([char]0x24)(b)$([char]0x25)c$([char]0x25).log"')])
def test_a_name_stays_text_in_a_suggested_command(tmp_path, name, quoted):
    (tmp_path / name).write_text("a report\n")
    assert f"xinspect symbolize --log {quoted}`" in xinspect("symbolize", name, "0", cwd=tmp_path).stderr


def test_libyaml_reads_a_text_stub(tmp_path):
    build(tmp_path, {"main.c": "int only_in_stub(void); int main(void) { return only_in_stub(); }"},
          "clang-22 --target=arm64-apple-macos11 -c main.c")
    stub = (TESTDATA / "hello/libSystem.tbd").read_text()
    for symbol, status in ("_only_in_stub", 0), ("_other", 1):
        (tmp_path / "lib.tbd").write_text(stub.replace("dyld_stub_binder", f"dyld_stub_binder, {symbol}"))
        result = xinspect("gc-sections", "--no-verify", "--linker", "ld64", "--", "ld", "-dead_strip", "-arch", "arm64",
                          "main.o", "lib.tbd", cwd=tmp_path)
        assert result.returncode == status, result.stdout + result.stderr


def test_the_checksums_of_sources_are_those_of_the_compiler(tmp_path):
    source = "int start(void) { return 7; }\n"
    for kind in "md5", "sha1", "sha256":
        build(tmp_path, {"a.c": source},
              f"clang-22 --target=x86_64-pc-windows-msvc -g -gcodeview -Xclang -gsrc-hash={kind} -c a.c",
              "lld-link-22 /nodefaultlib /subsystem:console /entry:start /debug a.o /out:a.exe")
        command = "symbolize", "--source", "1", tmp_path / "a.exe", "start"
        result = xinspect(*command)
        assert "return 7" in result.stdout and result.stderr == "", kind
        (tmp_path / "a.c").write_text(source.replace("7", "8"))
        assert "return 8" not in xinspect(*command).stdout


def test_the_stand_ins_take_the_name_of_their_file():
    result = run(WINE, PREFIX / "libexec/xinspect/addr2line.exe", "-fie", windows(HOMES / "embedded"), input="greet\n")
    assert result.stdout.splitlines()[::2] == ["shout", "greet"]


def test_a_host_of_the_dll_opens_any_name(tmp_path):
    client = compiled("client.c", tmp_path / "client.exe", f"-I{PREFIX}/include", f"-L{PREFIX}/lib", "-linspect")
    # The DLL finds zstd.dll beside itself, though the host is elsewhere.
    add(tmp_path / NAME, HOMES / "linked")
    (index,) = (tmp_path / NAME).glob("buildid/*/index")
    settings = {**os.environ, "WINEPATH": windows(PREFIX / "bin")}
    assert run(WINE, client, windows(index), "greet", env=settings).stdout == GREET
    assert run(WINE, client, windows(tmp_path / "none"), "greet", env=settings).stdout == "unreadable-file\n"


def test_python_finds_the_dll(tmp_path):
    program = alone(HOMES / "embedded", tmp_path / NAME)
    script = """if True:
        import sys, xinspect
        image = xinspect.Session().open(sys.argv[1])
        for frame in image.lookup(image.address_of("greet")).frames:
            print(frame.function, frame.line)"""
    result = run(WINE, os.environ["XINSPECT_WINDOWS_PYTHON"], "-B", "-c", script, windows(program),
                 env={**os.environ, "PYTHONPATH": windows(PREFIX / "lib/site-packages")})
    assert result.stdout == GREET, result.stderr
