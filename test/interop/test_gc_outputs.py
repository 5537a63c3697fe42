"""The real link writes to a temporary folder. A command that fails for what it writes must fail all the same."""

import itertools
import json
import shlex

import pytest

from support import APPLE, UNPRIVILEGED, XINSPECT, build, need, need_permissions, report, run, xinspect

MAIN = "int help(void) { return 0; }\nint main(void) { return help(); }\n"
ELF_LINKERS = ["bfd", "gold", "lld", "mold"]


@pytest.mark.parametrize("linker", ELF_LINKERS)
@pytest.mark.parametrize("words, cause, path", [(["-o", "bin/app"], "output-folder-missing", "bin/app"),
                                                (["-Wl,-Map=maps/app.map"], "output-folder-missing", "maps/app.map"),
                                                (["-osrc"], "output-is-folder", "src")])
def test_an_output_that_cannot_be_written(words, cause, path, linker, tmp_path):
    build(tmp_path, {"main.c": MAIN}, "gcc -c main.c", "mkdir src")
    need("ld." + linker)
    command = ["gcc", "-fuse-ld=" + linker, "main.o", *words]
    document = report("gc-sections", "--", *command, status=1, cwd=tmp_path)
    assert [(failure["cause"], failure["symbol"]) for failure in document["failures"]] == [(cause, path)]
    assert document["verdict"]["links"] is False and path.split("/")[0] in run(*command, cwd=tmp_path).stderr


MACHO = "-arch arm64 -platform_version macos 12.0 12.0 -kext"
MINGW = "x86_64-w64-mingw32-gcc"
GNU_OUTPUTS = ["dependency-file=none/x", "dependency-file=x", "out-implib=none/x", "why-extract=x", "time-trace",
               "save-temps", "thinlto-cache-dir=x", "print-memory-usage", "reproduce=x.tar", "oformat=nonsense",
               "incremental", "strip-all,--emit-relocs", "print-gc-sections", "time-trace-granularity=x",
               "error-limit=x", "error-limit=3", "time-trace=none/x", "save-temps=x", "out-implib=x", "output=none/x"]


@pytest.mark.parametrize("compiler, link, options", [
    *(("gcc", f"gcc -fuse-ld={linker}", [f"-Wl,--{option}" for option in GNU_OUTPUTS]) for linker in ELF_LINKERS),
    *(("clang-22 -target arm64-apple-macos12", f"{linker} {MACHO}",
       ["-map none/x", "-dependency_info none/x", "--time-trace", "--reproduce=x.tar", "-dependency_info x"])
      for linker in ("ld64.lld-22", APPLE + "ld")),
    ("clang-22 -target x86_64-windows", "lld-link-22 -entry:main -nodefaultlib",
     ["-map:none/x", "-pdb:none/x", "-debug -pdb:none/x", "-implib:none/x", "-dll -export:help -implib:none/x",
      "-manifest", "-manifest:nonsense", "-manifestinput:../a.xml", "-manifest:embed -manifestinput:../a.xml",
      "-lldsavetemps:x", "-errorlimit:x", "-debug:x", "--time-trace=x.json", "--time-trace=none/x", "-lldmap:.",
      "-manifest -manifestfile:none/x"]),
    ("clang-22 -flto=thin", "clang-22 -flto=thin -fuse-ld=lld",
     ["-Wl,--thinlto-cache-dir=cache/new", "-Wl,--thinlto-cache-dir=main.c/x", "-Wl,--opt-remarks-filename,none/x",
      "-Wl,--opt-remarks-filename,x,--opt-remarks-format,yaml", "-Wl,-plugin-opt=stats-file=none/x"]),
    (MINGW, MINGW, ["-Wl,--out-implib=none/x", "-shared -Wl,--out-implib=none/x", "-Wl,--thinlto-cache-dir=x"])])
def test_the_options_that_a_real_link_leaves_out_can_fail_it(compiler, link, options, tmp_path):
    (tmp_path / "a.xml").write_text('<assembly xmlns="urn:schemas-microsoft-com:asm.v1" manifestVersion="1.0"/>')
    folder = tmp_path / "build"
    build(folder, {"main.c": MAIN}, f"{compiler} -c main.c -o main.o")
    commands = [shlex.split(f"{link} main.o {option}") for option in options]
    need(commands[0][0], *(f"ld.{word[9:]}" for word in commands[0] if word.startswith("-fuse-ld=")))
    results = [xinspect("gc-sections", "--", *command, cwd=folder) for command in commands]
    assert sorted(path.name for path in folder.iterdir()) == ["main.c", "main.o"]
    assert not any(".out" in result.stdout for result in results)
    fails = {option: run(*command, cwd=folder).returncode != 0 for option, command in zip(options, commands)}
    assert {option: result.returncode for option, result in zip(options, results)} == fails
    assert set(fails.values()) == {True, False}


@pytest.mark.parametrize("target, link", [
    ("x86_64-linux-gnu", "ld.lld-22 -e main --noinhibit-exec --save-temps --thinlto-emit-index-files"),
    ("arm64-apple-macos12", f"ld64.lld-22 {MACHO} -save-temps --thinlto-emit-index-files"),
    ("x86_64-windows", "lld-link-22 -entry:main -nodefaultlib -lldsavetemps -thinlto-emit-imports-files"),
    ("x86_64-w64-mingw32", "ld.lld-22 -m i386pep -e help --thinlto-cache-dir=cache --pdb=a.pdb")])
def test_asking_the_linker_about_those_options_writes_nothing(target, link, tmp_path):
    build(tmp_path, {"main.c": MAIN}, f"clang-22 -target {target} -flto=thin -c main.c")
    need(link.split()[0])
    assert report("gc-sections", "--", *link.split(), "main.o", cwd=tmp_path)["verdict"]["by"] == "linker"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["main.c", "main.o"]


@pytest.mark.parametrize("command, fault", [
    ("gcc main.o -fuse-ld=lld-22", "lld-22"), ("gcc main.o -ftime-trace", "-ftime-trace"), ("gcc main.o -o", "-o"),
    ("clang-22 main.o -fopt-info", "-fopt-info"), ("gcc main.c -MD -MF none/a.d", "none/a.d"),
    ("gcc main.c -MF a.d", "-MM"), ("gcc main.c -Wp,-MD,none/a.d", "none/a.d"), ("gcc main.c -save-temps=x", "x"),
    ("gcc main.c -O2 -fopt-info-all=none/x", "none/x"), ("gcc main.c -save-temps -dumpdir none/", "none/"),
    ("clang-22 main.c -MJ none/a.json", "none/a.json"), ("clang-22 main.c -MMD -MFnone/a.d", "none/a.d"),
    ("gcc -flto bitcode.o -aux-info none/x", "none/x"), ("clang-22 main.o -dumpbase ./", "./"),
    ("gcc main.c -aux-info ./", "./"),
    ("gcc main.c -MD -MF a.d -MT a -save-temps -Wa,-a=a.lst", None), ("gcc main.o -MD -MF none/a.d", None),
    ("clang-22 main.c -MJ a.json -ftime-trace -Werror", None), ("gcc -flto bitcode.o -fdump-tree-all", None)])
def test_the_options_that_are_taken_off_a_driver_can_fail_it(command, fault, tmp_path):
    build(tmp_path, {"main.c": MAIN}, "gcc -c main.c", "gcc -flto -c main.c -o bitcode.o")
    words = command.split()
    need(words[0])
    result = xinspect("gc-sections", "--", *words, cwd=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bitcode.o", "main.c", "main.o"]
    real = run(*words, cwd=tmp_path)
    assert (result.returncode, real.returncode != 0) == ((2, True) if fault else (0, False))
    assert not fault or (fault in result.stderr and fault in real.stderr)


def test_a_fatal_error_of_llvms_is_quoted_without_its_backtrace():
    log = ("ld.lld a.o -o app\nLLVM ERROR: cannot make the cache\n #7 0x7f17 llvm::report_fatal_error(bool)\n"
           "clang: error: linker command failed due to signal (use -v to see invocation)\n")
    (link,) = report("gc-sections", "--log", "-", input=log, status=1)["links"]
    assert link["failures"][0]["message"] == "LLVM ERROR: cannot make the cache"


def test_a_command_that_only_writes_an_index_is_refused(tmp_path):
    build(tmp_path, {"main.c": MAIN}, "clang-22 -flto=thin -c main.c")
    result = xinspect("gc-sections", "--", "ld.lld-22", "main.o", "--thinlto-index-only", cwd=tmp_path)
    assert result.returncode == 2 and "links nothing" in result.stderr


def test_clang_cls_options_are_not_taken_for_outputs(tmp_path):
    build(tmp_path, {"main.c": MAIN}, "clang-22 -target x86_64-windows -c main.c -o main.obj")
    need("clang-cl-22")
    command = "clang-cl-22 -fuse-ld=lld -MT main.obj /link -entry:main -nodefaultlib".split()
    for option, status in ("-opt:ref", 0), ("-opt:nonsense", 1):
        report("gc-sections", "--", *command, option, status=status, cwd=tmp_path)
        assert run(*command, option, cwd=tmp_path).returncode == status


@pytest.mark.parametrize("target, command, taken", [
    ("x86_64-linux-gnu", "gcc", "a.out"), ("x86_64-linux-gnu", "gcc -o free -Wl,-o,app", "app"),
    ("x86_64-linux-gnu", "ld.bfd -e main -T named.ld", "app"),
    ("x86_64-linux-gnu", "ld.bfd -e main -T bare.ld", "a.out"),
    ("x86_64-windows", "lld-link-22 -entry:main -nodefaultlib", "main.exe")])
def test_an_output_that_the_driver_does_not_name(target, command, taken, tmp_path):
    layout = "SECTIONS { .text : { *(.text*) } }"
    build(tmp_path, {"main.c": MAIN, "bare.ld": layout, "named.ld": "OUTPUT(app)\n" + layout},
          f"clang-22 -target {target} -c main.c -o main.o", f"mkdir {taken}")
    words = [*command.split(), "main.o"]
    need(words[0])
    (failure,) = report("gc-sections", "--", *words, status=1, cwd=tmp_path)["failures"]
    assert failure["symbol"] == taken and taken in run(*words, cwd=tmp_path).stderr


def test_mingws_output_gains_an_extension(tmp_path):
    build(tmp_path, {"main.c": MAIN}, f"{MINGW} -c main.c", "mkdir free taken.exe")
    for name, status in ("free", 0), ("taken", 1):
        report("gc-sections", "--", MINGW, "main.o", "-o", name, status=status, cwd=tmp_path)
        assert run(MINGW, "main.o", "-o", name, cwd=tmp_path).returncode == status


@pytest.mark.parametrize("compiler, link", [
    *(("gcc", f"gcc -fuse-ld={linker} -o {{}} -Wl,-Map={{}}") for linker in ELF_LINKERS),
    *(("clang-22 -target arm64-apple-macos12", f"{linker} {MACHO} -o {{}} -map {{}}")
      for linker in ("ld64.lld-22", APPLE + "ld")),
    ("clang-22 -target x86_64-windows", "lld-link-22 -entry:main -nodefaultlib -out:{} -map:{}")])
def test_an_earlier_output_that_the_user_may_not_write(compiler, link, tmp_path):
    build(tmp_path, {"main.c": MAIN, "out/old": ""}, f"{compiler} -c main.c -o main.o")
    need_permissions(tmp_path / "out")
    old, outcomes = tmp_path / "out/old", []
    for paths, folder_mode, mode in itertools.product([("out/old", "map"), ("app", "out/old")], (0o755, 0o555),
                                                      (0o644, 0o444)):
        command = [*shlex.split(link.format(*paths)), "main.o"]
        need(command[0], *(f"ld.{word[9:]}" for word in command if word.startswith("-fuse-ld=")))
        old.chmod(mode)
        old.parent.chmod(folder_mode)
        shown = run(*UNPRIVILEGED, XINSPECT, "gc-sections", "--json", "--", *command, cwd=tmp_path).stdout
        links = run(*UNPRIVILEGED, *command, cwd=tmp_path).returncode == 0
        old.parent.chmod(0o755)
        cause = "output-locked" if folder_mode == 0o755 else "output-folder-read-only"
        assert [failure["cause"] for failure in json.loads(shown)["failures"]] == [cause] * (not links), \
            (paths, oct(folder_mode), oct(mode))
        outcomes.append(links)
    assert True in outcomes and False in outcomes


@pytest.mark.parametrize("flag, status", [("", 0), ("-flto=thin", 1)])
def test_a_locked_folder_fails_only_a_link_that_writes_there(flag, status, tmp_path):
    build(tmp_path, {"main.c": MAIN}, f"clang-22 -target arm64-apple-macos12 {flag} -c main.c", "mkdir -m 555 lto")
    need_permissions(tmp_path / "lto")
    command = f"ld64.lld-22 {MACHO} main.o -object_path_lto lto".split()
    assert run(*UNPRIVILEGED, XINSPECT, "gc-sections", "--", *command, cwd=tmp_path).returncode == status
    assert run(*UNPRIVILEGED, *command, cwd=tmp_path).returncode == status


def test_an_output_that_is_an_input(tmp_path):
    build(tmp_path, {"help.c": MAIN}, "gcc -c help.c")
    command = ["ld.bfd", "-r", "help.o", "-o", "help.o"]
    assert report("gc-sections", "--", *command, status=1, cwd=tmp_path)["failures"][0]["cause"] == "output-is-input"
    assert "same as output" in run(*command, cwd=tmp_path).stderr
