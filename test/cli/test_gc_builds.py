"""gc-sections from a build log, a Ninja file and a --reproduce archive, all around the objects in testdata/link."""

import gzip
import io
import os
import shutil
import tarfile

import pytest

from support import TESTDATA, report, xinspect

LOSING = "ld.lld --gc-sections start.o apple.o pear.o -o app"
SOUND = "ld.lld start.o apple.o pear.o -o sound"


@pytest.fixture
def top(tmp_path):
    shutil.copytree(TESTDATA / "link", tmp_path / "out dir")
    return tmp_path


def examine(top, *arguments, status=1):
    return report("gc-sections", "--linker", "lld", *arguments, status=status, cwd=top, env={"PATH": ""})


def kept_bytes(document):
    return {link["target"]: link["sections"][0]["kept_bytes"] for link in document["links"]}


LOGS = {
    "make": f"make[1]: Entering directory 'out dir'\ncc -c start.c\n{LOSING}\nmake[1]: Leaving directory 'out dir'\n",
    "ninja": f'[1/2] cc -c start.c\n[2/2] : && cd "out dir" && ccache {LOSING} && :\n',
    "xcode": f"Ld app normal (in target 'app')\n    cd out\\ dir\n    {LOSING}\n",
    "cmake 3.31": f"cd 'out dir' && cmake -E cmake_link_script link.txt\nld.lld: error: undefined symbol: x\n"
                  f"{LOSING}\n",
    "bazel": f"SUBCOMMAND: # //:app [action 'Linking app']\n"
             f"(cd 'out dir' && \\\n  exec env - \\\n    PWD=/proc/self/cwd \\\n"
             f"  {LOSING})\n",
    "ci": f"2026-01-02T03:04:05.1234567Z \x1b[32m+ cd 'out dir' && {LOSING}\x1b[0m\n",
}


@pytest.mark.parametrize("save", [
    str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-16"), lambda text: gzip.compress(text.encode())])
@pytest.mark.parametrize("tool", LOGS)
def test_the_link_in_a_log(top, tool, save):
    (top / "build.log").write_bytes(save("-- Configuring done\n" + LOGS[tool]))
    (link,) = examine(top, "--log", "build.log")["links"]
    assert (link["target"], link["sections"][0]["cause"]) == ("app", "partially-collected")
    assert link["verdict"]["by"] == ("log" if tool == "cmake 3.31" else "model")


def test_a_log_shows_each_command_and_takes_only_the_links_that_failed(top):
    failing = "ld.lld --gc-sections start.o pear.o -o broken"
    log = f"{SOUND}\n{failing}\nld.lld: error: undefined symbol: __start_meta\n{LOSING}\n"
    result = xinspect("gc-sections", "--linker", "lld", "--log", "-", input=log, cwd=top / "out dir")
    assert result.returncode == 1 and result.stdout.splitlines()[1] == "$ " + failing
    assert "2 links not examined, since others failed: sound, app" in result.stderr


@pytest.mark.parametrize("line, message", [
    ("./wrapper start.o -o app", "no line is a link"),
    ("cc $(./wrapper) start.o -o app", "only a shell can expand"),
    ("clang --ld-path=./wrapper start.o -o app", "./wrapper is not a known linker"),
    ('  = note: "cc" "/tmp/rustcAb12/symbols.o" "app.1a.rcgu.o" "-o" "app"', "-C save-temps")])
def test_a_log_starts_nothing_but_known_programs(top, line, message):
    (top / "wrapper").write_text("#!/bin/sh\n: >started\n")
    (top / "wrapper").chmod(0o755)
    result = xinspect("gc-sections", "--log", "-", input=line + "\n", cwd=top)
    assert result.returncode == 2 and message in result.stderr and not (top / "started").exists()


NINJA = """
rule link
  command = ld.lld $flags @$out.rsp -o $out
  rspfile = $out.rsp
  rspfile_content = $in
build bin/app: link start.o apple.o $
    pear.o
  flags = --gc-sections
build sound: link start.o apple.o pear.o
build later: link absent.o
build fruit: phony bin/app
"""


def test_a_ninja_folder(top):
    folder = top / "out dir"
    (folder / "build.ninja").write_text(NINJA)
    (folder / "sound").touch()
    os.utime(folder / "sound", (2**32, 2**32))
    document = examine(top, "--build", folder)
    assert (kept_bytes(document), document["not_examined"]) == ({"bin/app": 8}, ["sound", "later"])
    assert examine(top, "--build", folder, "fruit")["target"] == "bin/app"
    assert examine(top, "--build", folder, "sound", status=0)["sections"][0]["kept_bytes"] == 24
    assert "absent.o has not been built" in examine(top, "--build", folder, "later", status=2)["error"]


def write_tar(path, members):
    with tarfile.open(path, "w") as tar:
        for name, contents in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(contents)
            tar.addfile(header, io.BytesIO(contents))


def test_a_reproduce_archive_is_unpacked_only_into_a_temporary_folder(top):
    members = {f"r/src/{name}": (TESTDATA / "link" / name).read_bytes() for name in ("start.o", "apple.o", "pear.o")}
    members |= {"r/response.txt": b"--chroot .\n--gc-sections\nsrc/start.o\nsrc/apple.o\nsrc/pear.o\n",
                "r/version.txt": b"LLD 12.0.1\n"}
    (top / "tmp").mkdir()
    options = {"cwd": top, "env": {"PATH": "", "TMPDIR": str(top / "tmp")}}
    write_tar(top / "r.tar", members)
    document = report("gc-sections", "--reproduce", "r.tar", **options)
    assert (document["linker"], document["sections"][0]["kept_bytes"]) == ("lld 12", 24)
    write_tar(top / "r.tar", {"../outside": b"x", **members})
    result = xinspect("gc-sections", "--reproduce", "r.tar", **options)
    assert result.returncode == 2 and "would lie outside" in result.stderr and not list((top / "tmp").iterdir())
