"""gc-sections from what real build tools leave behind."""

import json
import os
import re
import signal
import subprocess
import time

import pytest

from support import XINSPECT, build, need, report, run, xinspect

SOURCES = {
    "app/main.c": "extern char __start_meta[], __stop_meta[];\nint main(void) { return __stop_meta - __start_meta; }\n",
    "app/pear.c": '__attribute__((used, section("meta"))) static long pear = 1;\n',
    "sound.c": "int main(void) { return 0; }\n",
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.13)\nproject(fruit C)\nadd_executable(sound sound.c)\n"
                      "add_subdirectory(app)\n",
    "app/CMakeLists.txt": "add_executable(app main.c pear.c)\n"
                          "target_link_options(app PRIVATE -fuse-ld=lld -Wl,--gc-sections)\n",
    "meson.build": "project('fruit', 'c')\nexecutable('sound', 'sound.c')\nsubdir('app')\n",
    "app/meson.build": "executable('app', 'main.c', 'pear.c', link_args: ['-fuse-ld=lld', '-Wl,--gc-sections'])\n",
}


def lost_entries(link):
    return [entry["name"] for table in link["sections"] for entry in table["inputs"] if entry["lost"]]


@pytest.mark.parametrize("configure, make", [
    ("cmake -B build -G Ninja", "ninja -C build -v -k0"),
    ("cmake -B build -G 'Unix Makefiles'", "make -C build -k VERBOSE=1"),
    ("cmake -B build -G Ninja '-DCMAKE_C_LINKER_LAUNCHER=timeout;60'", "ninja -C build -k0"),
    ("meson setup build", "ninja -C build -k0")])
def test_the_link_that_failed_in_a_folder_and_in_its_log(configure, make, tmp_path):
    need("ld.lld", make.split()[0])
    build(tmp_path, SOURCES, configure)
    log = subprocess.run(make.split(), cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert log.returncode != 0
    for source in ["--build", "build"], ["--log", "-"]:
        (link,) = report("gc-sections", *source, status=1, cwd=tmp_path, input=log.stdout)["links"]
        assert link["target"].endswith("app") and lost_entries(link) == ["pear"]


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_one_letter_target_with_an_empty_output(generator, tmp_path):
    need("ninja")
    project = "cmake_minimum_required(VERSION 3.20)\nproject(a C)\nadd_library(l l.c)\nadd_executable(a m.c)\n"
    build(tmp_path, {"CMakeLists.txt": project + "target_link_libraries(a l)\n", "l.c": "int f(void) { return 0; }\n",
                     "m.c": "int f(void);\nint main(void) { return f(); }\n"},
          f"cmake -B b -G '{generator}'", "cmake --build b")
    (link,) = report("gc-sections", "--build", tmp_path / "b")["links"]
    assert (link["target"], link["changed_source"]) == ("a", None)
    assert link["verdict"]["by"] == "output"
    (tmp_path / "b/a").write_bytes(b"")
    assert report("gc-sections", "--build", tmp_path / "b")["links"][0]["verdict"]["by"] == "linker"


THREE_PROGRAMS = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.20)
project(a C)
add_custom_command(OUTPUT made.c COMMAND cmake -E copy_if_different ${CMAKE_SOURCE_DIR}/made.in made.c DEPENDS made.in)
add_library(l l.c made.c)
add_executable(app m.c)
target_link_libraries(app l)
add_executable(other o.c)
add_executable(spare EXCLUDE_FROM_ALL o.c)
""",
    "l.c": '#include "my own.h"\nint f(void) { return 0; }\n', "my own.h": "", "made.in": "int made;\n",
    "m.c": "int f(void);\nint main(void) { return f(); }\n", "o.c": "int main(void) { return 0; }\n"}


@pytest.mark.parametrize("generator", ["Ninja", "Ninja Multi-Config", "Unix Makefiles"])
def test_old_objects_give_no_all_clear(generator, tmp_path):
    need("ninja")
    build(tmp_path, THREE_PROGRAMS, f"cmake -B b -G '{generator}'", "cmake --build b")
    report("gc-sections", "--build", "b", cwd=tmp_path)
    for name in "l.c", "my own.h", "made.in", "CMakeLists.txt":
        before = (tmp_path / name).stat().st_mtime_ns
        os.utime(tmp_path / name, (time.time() + 5,) * 2)
        links = report("gc-sections", "--build", "b", status=2, cwd=tmp_path)["links"]
        changed = {os.path.basename(link["target"]): os.path.basename(link["changed_source"] or "") for link in links}
        assert changed == {"app": name, "other": name if name == "CMakeLists.txt" else ""}
        os.utime(tmp_path / name, ns=(before, before))
    # The advice is to run the build, in which the generator leaves its output as it was.
    for name in "my own.h", "made.in":
        (tmp_path / name).touch()
    assert "run the build first" in xinspect("gc-sections", "--build", "b", cwd=tmp_path).stderr
    build(tmp_path, {}, "cmake --build b")
    report("gc-sections", "--build", "b", cwd=tmp_path)


@pytest.mark.parametrize("generator", ["Ninja", "Ninja Multi-Config"])
@pytest.mark.parametrize("other_work", ["cmake b", "cmake --build b -t spare"])
def test_other_work_does_not_hide_a_generators_changed_input(generator, other_work, tmp_path):
    need("ninja")
    build(tmp_path, THREE_PROGRAMS, f"cmake -B b -G '{generator}'", "cmake --build b")
    build(tmp_path, {"made.in": "int renamed;\n"}, other_work)
    links = report("gc-sections", "--build", "b", status=2, cwd=tmp_path)["links"]
    assert {os.path.basename(link["changed_source"]) for link in links if link["changed_source"]} == {"made.in"}
    build(tmp_path, {}, "cmake --build b")
    report("gc-sections", "--build", "b", cwd=tmp_path)


@pytest.mark.parametrize("generator", ["Ninja", "Ninja Multi-Config", "Unix Makefiles"])
def test_objects_that_were_compiled_with_other_options_give_no_all_clear(generator, tmp_path):
    need("ninja")
    odd = "it's a=b.c"
    project = THREE_PROGRAMS["CMakeLists.txt"].replace("l.c", f'l.c "{odd}"')
    build(tmp_path, {**THREE_PROGRAMS, "CMakeLists.txt": project, odd: "int odd;\n"},
          f"cmake -B b -G '{generator}'", "cmake --build b", "cmake b")
    report("gc-sections", "--build", "b", cwd=tmp_path)
    build(tmp_path, {}, "cmake b -DCMAKE_C_FLAGS=-fdata-sections")
    links = report("gc-sections", "--build", "b", status=2, cwd=tmp_path)["links"]
    assert [bool(link["changed_source"]) for link in links] == [True, True]
    build(tmp_path, {}, "cmake --build b", "cmake b")
    report("gc-sections", "--build", "b", cwd=tmp_path)


@pytest.mark.parametrize("generator", ["Ninja", "Ninja Multi-Config", "Unix Makefiles"])
def test_a_link_whose_source_does_not_compile_gives_no_all_clear(generator, tmp_path):
    need("ninja")
    build(tmp_path, {**THREE_PROGRAMS, "m.c": "nonsense"}, f"cmake -B b -G '{generator}'", "cmake --build b -t other")
    assert run("cmake", "--build", "b", cwd=tmp_path).returncode != 0
    document = report("gc-sections", "--build", "b", status=2, cwd=tmp_path)
    assert "app" in map(os.path.basename, document["not_examined"])
    report("gc-sections", "--build", "b", document["links"][0]["target"], cwd=tmp_path)


def test_each_configuration_of_a_ninja_folder(tmp_path):
    need("ld.lld")
    listing = SOURCES["app/CMakeLists.txt"].replace("-Wl,--gc-sections", "$<$<CONFIG:Release>:-Wl,--gc-sections>")
    build(tmp_path, {**SOURCES, "app/CMakeLists.txt": listing}, "cmake -B build -G 'Ninja Multi-Config'",
          "cmake --build build --config Debug")
    assert run("cmake", "--build", "build", "--config", "Release", cwd=tmp_path).returncode != 0
    (link,) = report("gc-sections", "--build", "build", status=1, cwd=tmp_path)["links"]
    assert (link["target"], lost_entries(link)) == ("app/Release/app", ["pear"])


@pytest.mark.parametrize("inputs", [
    "$(find app/ -name '*.o' 2>/dev/null | sort)", "app/*.o $(pkg-config --libs zlib)", "`cat list`"])
def test_a_command_with_a_substitution(inputs, tmp_path):
    need("ld.lld", "pkg-config")
    build(tmp_path, {**SOURCES, "list": "app/main.o\napp/pear.o\n"},
          *(f"gcc -c app/{name}.c -o app/{name}.o" for name in ("main", "pear")))
    log = f"gcc -fuse-ld=lld -Wl,--gc-sections {inputs} -o out\n"
    (link,) = report("gc-sections", "--log", "-", input=log, status=1, cwd=tmp_path)["links"]
    assert lost_entries(link) == ["pear"]


ABSENT = "int absent(void);\nint main(void) { return absent(); }\n"
CRATE = {"Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n',
         "src/main.rs": 'extern "C" { fn absent(); }\nfn main() { unsafe { absent() } }\n'}


@pytest.mark.parametrize("tool, files, steps, arguments", [
    ("make", {"a.c": ABSENT, "Makefile": "a: a.c\n\t@gcc a.c -o a\n"}, [], "--build ."),
    ("make", {"a.c": ABSENT, "Makefile": "a: a.o\n"}, [], "-- make -s"),
    ("libtool", {"a.c": ABSENT}, ["libtool --tag=CC --mode=compile gcc -c a.c"],
     "-- libtool --silent --tag=CC --mode=link gcc a.lo -o a"),
    ("cargo", CRATE, [], "--build .")])
def test_the_advice_for_another_build_works_when_followed(tool, files, steps, arguments, tmp_path):
    need(tool)
    build(tmp_path, files, *steps)
    refusal = xinspect("gc-sections", *arguments.split(), cwd=tmp_path)
    line = re.search("`(.*?)`", refusal.stderr)[1].replace("| xinspect", f"| {XINSPECT}") + " --json"
    result = run("sh", "-c", line, cwd=tmp_path)
    (link,) = json.loads(result.stdout)["links"]
    assert (refusal.returncode, result.returncode, link["verdict"]["by"]) == (2, 1, "linker")
    assert [failure["symbol"] for failure in link["failures"]] == ["absent"]


def test_what_lld_packs(tmp_path):
    need("ld.lld")
    build(tmp_path, SOURCES, "gcc -c app/main.c app/pear.c")
    run("gcc", "-fuse-ld=lld", "-Wl,--gc-sections,--reproduce=r.tar", "main.o", "pear.o", cwd=tmp_path)
    (tmp_path / "pear.o").unlink()
    assert lost_entries(report("gc-sections", "--reproduce", "r.tar", status=1, cwd=tmp_path)) == ["pear"]


def test_rustcs_note(tmp_path):
    need("rustc")
    build(tmp_path, {"main.rs": 'extern "C" { fn absent(); }\nfn main() { unsafe { absent() } }\n'})
    note = run("rustc", "main.rs", cwd=tmp_path).stderr
    assert "-C save-temps" in xinspect("gc-sections", "--log", "-", input=note, cwd=tmp_path).stderr
    note = run("rustc", "--verbose", "-C", "save-temps", "main.rs", cwd=tmp_path).stderr
    (link,) = report("gc-sections", "--log", "-", status=1, input=note, cwd=tmp_path)["links"]
    assert [failure.split(":")[0] for failure in link["other_failures"]] == ["absent is undefined"]


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_verification_leaves_nothing_behind(interruption, tmp_path):
    slow_linker = '#!/bin/sh\n[ "$1" = --version ] && exec echo LLD 22.1.0\n: >started\nexec sleep 20\n'
    build(tmp_path, {**SOURCES, "ld.lld": slow_linker}, "gcc -c sound.c", "chmod +x ld.lld", "mkdir tmp")
    with subprocess.Popen([XINSPECT, "gc-sections", "--verify", "--", "./ld.lld", "sound.o"], cwd=tmp_path,
                          env={**os.environ, "TMPDIR": str(tmp_path / "tmp")},
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        while not (tmp_path / "started").exists() and process.poll() is None:
            time.sleep(0.01)
        assert list((tmp_path / "tmp").iterdir())
        process.send_signal(interruption)
        assert process.wait(10) == -interruption
    assert not list((tmp_path / "tmp").iterdir())
