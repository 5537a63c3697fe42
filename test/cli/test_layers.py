"""The source against docs/architecture.md: who may include whom, who prints, and who calls the system."""

import re

import pytest

from support import ROOT

PROGRAM = ROOT / "tools/xinspect"
LIBRARY = ROOT / "libinspect"
ARCHITECTURE = (ROOT / "docs/architecture.md").read_text()


def sources(*folders):
    found = sorted(path for folder in folders for path in folder.rglob("*") if path.suffix in (".h", ".cpp"))
    assert found
    return found


def includes(path):
    return re.findall(r'^#\s*include ["<](.*?)[">]', path.read_text(), re.M)


def test_symbolize_stack_store_and_the_stand_ins_use_only_public_headers():
    clients = [PROGRAM / "main.cpp", *sources(PROGRAM / "cli", PROGRAM / "lookup", PROGRAM / "dialects",
                                              PROGRAM / "stack"),
               PROGRAM / "commands/store.cpp", *sources(ROOT / "support")]
    for path in clients:
        for name in includes(path):
            assert not (LIBRARY / name).exists(), path
            assert not (PROGRAM / name).exists() or PROGRAM / name in clients, path


def test_public_headers_need_only_each_other_and_the_standard_library():
    for path in sources(ROOT / "include"):
        for name in includes(path):
            assert re.fullmatch(r"inspect/\w+\.h|\w+|std\w+\.h", name), path


def test_includes_run_down_the_table_of_modules():
    table = ARCHITECTURE.split("| Folder under `libinspect/`")[1].split("\n\n")[0]
    rank = {name: row for row, cell in enumerate(re.findall(r"^\| (`.*?) \|", table, re.M))
            for name in re.findall(r"`(\w+)`", cell)}
    assert set(rank) == {path.name for path in LIBRARY.iterdir() if path.is_dir()}
    for path in sources(LIBRARY):
        module = path.relative_to(LIBRARY).parts[0]
        for name in includes(path):
            other = name.split("/")[0]
            assert other == module or not (LIBRARY / name).exists() or rank[other] > rank[module], (path, name)


@pytest.mark.parametrize("header", ["support/stream.h", "iostream"])
def test_the_library_leaves_printing_to_the_program(header):
    assert [path for path in sources(LIBRARY) if any(re.fullmatch(header, name) for name in includes(path))] == []


SYSTEM_HEADERS = (r"(unistd|getopt|fcntl|dlfcn|dirent|poll|spawn|pthread|sched|signal|strings|locale|malloc|io"
                  r"|windows)\.h|csignal|(sys|mach|linux|support/posix|support/windows)/.*|filesystem|fstream")
# The C library's calls take names in a narrow code page on Windows, or are not there at all.
SYSTEM_WORDS = (r"\b(_WIN32|_WIN64|_MSC_VER|__MINGW\w+|__APPLE__|__linux__|__unix__|__GLIBC__|ssize_t|filesystem::)"
                r"|(?<![\w.>])(getenv|setenv|unsetenv|putenv|fopen|freopen|fdopen|fileno|popen|realpath|mkstemp|mkdtemp"
                r"|chdir|getcwd|strn?casecmp|memmem|memrchr|gmtime_r|localtime_r|timegm|strptime|getpid|isatty)\(")


def test_only_the_folders_of_the_systems_call_them_or_ask_which_this_is():
    portable = [*sources(LIBRARY, PROGRAM, ROOT / "include"), *(ROOT / "support").glob("*.*")]
    for path in portable:
        assert [name for name in includes(path) if re.fullmatch(SYSTEM_HEADERS, name)] == [], path
        code = re.sub(r'"(?:[^"\\\n]|\\.)*"|//.*', "", path.read_text())
        assert not re.search(SYSTEM_WORDS, code), path


def test_only_a_processors_own_file_asks_which_processor_it_is():
    folders = [LIBRARY / name for name in ("dumps", "unwind", "images", "triage")]
    assert [path.name for path in sources(*folders) if path.parent.name != "processors"
            and re.search(r"Cpu::(?!unknown)", path.read_text())] == []
