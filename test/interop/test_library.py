"""The installed libinspect, used from C++, C and Python as docs/library.md shows."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import urllib.error
import urllib.request

import pytest

from installed import LINUX, TWICE, address, install
from support import ROOT, TESTDATA, XINSPECT, marked_line, run, tool

MANUAL = (ROOT / "docs/library.md").read_text()
GREET = f"/src/hello.c:{marked_line(TESTDATA / 'hello/hello.c', 'greet')}"
WARNINGS = ["-Wall", "-Wextra", "-pedantic", "-Werror"]


def example(language, path):
    (text,) = re.findall(rf"```{language}\n(.*?)```", MANUAL, re.S)
    path.write_text(text)
    return path


def check_example(*command, **options):
    assert tool(*command, LINUX, address(), **options) == f"twice {TWICE}\ngreet {GREET}\n"
    assert tool(*command, LINUX, "7f0000001000", **options).startswith("outside-image: ")
    assert tool(*command, "/nowhere", "0", **options).startswith("unreadable-file: /nowhere")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("prefix"))


@pytest.fixture(scope="module")
def libraries(prefix):
    return next(prefix.rglob("libinspect.a")).parent


@pytest.fixture(scope="module")
def python_environment(prefix):
    return dict(os.environ, PYTHONPATH=str(next(prefix.rglob("py.typed")).parent.parent))


def pkg_config(libraries, *flags):
    environment = dict(os.environ, PKG_CONFIG_PATH=str(libraries / "pkgconfig"))
    return shlex.split(tool("pkg-config", *flags, "inspect", env=environment))


@pytest.mark.parametrize("language, compiler", [("cpp", ["g++", "-std=c++20"]), ("c", ["gcc", "-std=c99"])])
def test_the_example_with_the_shared_library(language, compiler, libraries, tmp_path):
    tool(*compiler, *WARNINGS, example(language, tmp_path / f"example.{language}"), "-o", tmp_path / "example",
         *pkg_config(libraries, "--cflags", "--libs"), f"-Wl,-rpath,{libraries}")
    assert "[libinspect.so.1]" in tool("readelf", "-d", tmp_path / "example")
    check_example(tmp_path / "example")


def test_the_c_example_with_the_static_library(libraries, tmp_path):
    tool("gcc", example("c", tmp_path / "example.c"), "-o", tmp_path / "example", libraries / "libinspect.a",
         "-Wl,--as-needed", *pkg_config(libraries, "--cflags", "--static", "--libs"))
    assert "libinspect" not in tool("readelf", "-d", tmp_path / "example")
    check_example(tmp_path / "example")


def test_the_python_example(python_environment, tmp_path):
    check_example(sys.executable, example("python", tmp_path / "example.py"), env=python_environment)


def test_the_rest_of_the_python_package(python_environment):
    script = """if True:
        import sys, xinspect
        macho = xinspect.Symbolizer(sys.argv[1] + "/hello-macos")
        found = xinspect.Symbolizer.find(macho.identity, debug_dirs=[sys.argv[1]])
        running = found.address_of("greet") + 4 - 0x100000000 + 0x10a000000
        print(found.lookup(running, load_address=0x10a000000).frames[0].function)
        print(macho.lookup(macho.address_of("greetings"), variable=True).frames[0].function)
        print(macho.lookup(macho.address_of("main"), return_address=True).frames[-1].function)
    """
    printed = tool(sys.executable, "-c", script, TESTDATA / "hello", env=python_environment)
    assert printed.split() == ["twice", "greetings", "greet"]


def test_the_crash_service(python_environment, tmp_path):
    def post(kind, sample):
        request = urllib.request.Request(f"http://127.0.0.1:{port}/{kind}", (TESTDATA / sample).read_bytes())
        return json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request))

    tool(XINSPECT, "store", "add", tmp_path / "store", TESTDATA / "logs/symbols/linux.debug")
    command = [sys.executable, "-B", example("py", tmp_path / "service.py"), "0", tmp_path / "store"]
    with subprocess.Popen(command, env=python_environment, stdout=subprocess.PIPE, text=True) as service:
        try:
            port = int(service.stdout.readline())
            answer = post("log", "logs/asan.log")
            line = marked_line(TESTDATA / "logs/crash.c", "outer")
            assert answer["bugs"] == ["fault: peek < use < outer"]
            assert f"in outer /src/crash.c:{line}" in answer["report"]["text"]
            assert post("dump", "dumps/oven.dmp")["report"]["threads"][0]["frames"][0]["function"] == ""
            run(XINSPECT, "store", "add", tmp_path / "store", TESTDATA / "dumps/oven")
            stack = post("dump", "dumps/oven.dmp")["report"]
            frame = stack["threads"][0]["frames"][0]
            assert (frame["function"], frame["match"], stack["crash"]["cause"]) == ("turn", "proven", "SIGSEGV")
            with pytest.raises(urllib.error.HTTPError, match="400"):
                post("dump", "logs/asan.log")
        finally:
            service.kill()


def test_python_has_stores_batches_and_search_options(python_environment, tmp_path):
    script = """if True:
        import sys, xinspect
        store = xinspect.Store("store")
        (added,) = store.add([sys.argv[1]], labels=["v1"])
        (build,) = store.builds()
        assert (added.status, build.id, build.labels, store.verify().whole) == ("added", added.id, ["v1"], True)
        session = xinspect.Session(symbol_servers=["store"], prefix_map={"/src": "/here"})
        first, outside = session.find(added.id).lookup_all([int(sys.argv[2], 16), 1 << 40])
        assert (first.match, outside.reason_code) == ("proven", "outside-image")
        assert session.symbolize_log("a\\0b\\n").text == "a\\0b\\n"
        assert [each.id for each in store.prune(labels=["v1"], dry_run=True)] == [added.id]
        assert store.remove(added.id).id == added.id and store.builds() == []
        print(first.frames[-1].file)
    """
    assert tool(sys.executable, "-c", script, LINUX, address(), env=python_environment,
                cwd=tmp_path) == "/here/hello.c\n"


def test_c_options_may_be_shorter_or_longer_than_the_librarys(libraries, tmp_path):
    (tmp_path / "options.c").write_text("""
        #include <inspect/c.h>
        int main(void) {
          struct { inspect_session_options known; long later; } newer = {{.size = sizeof newer}, 0};
          size_t older = sizeof older;
          inspect_error* error = NULL;
          if (!inspect_session_open(&newer.known, NULL)) return 1;
          if (!inspect_session_open((const inspect_session_options*)&older, NULL)) return 2;
          newer.later = 1;
          return inspect_session_open(&newer.known, &error) || !error ? 3 : 0;
        }""")
    tool("gcc", tmp_path / "options.c", "-o", tmp_path / "options", *pkg_config(libraries, "--cflags", "--libs"),
         f"-Wl,-rpath,{libraries}")
    assert run(tmp_path / "options").returncode == 0


def test_cmake_links_a_program_and_a_plug_in(prefix, tmp_path):
    source = shutil.copytree(ROOT / "test/package", tmp_path / "client")
    tool("cmake", "-S", source, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert "--wrap" not in tool("cmake", "--build", tmp_path / "build", "--verbose")
    for name in "client", "shared_client":
        assert tool(tmp_path / "build" / name, LINUX, address()).splitlines()[0] == f"twice {TWICE}"


def test_only_the_api_is_exported(libraries):
    headers = "".join(path.read_text() for path in (ROOT / "include/inspect").iterdir())
    declared = {*re.findall(r"(?:class|struct) INSPECT_API (\w+)", headers),
                *re.findall(r"^INSPECT_API [^(]*?(\w+)\(", headers, re.M)}
    rows = tool("nm", "--dynamic", "--defined-only", "--demangle", libraries / "libinspect.so").splitlines()
    names = [re.sub(r"^(typeinfo|vtable)( name)? for ", "", row.split(" ", 2)[2]) for row in rows]
    assert {re.match(r"(?:inspect::)?(\w+)", name)[1] for name in names} == declared
