"""What the command-line tests share: running xinspect and other tools, and reading their answers."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from llvm_tools import LLVM_RELEASE

ROOT = Path(__file__).resolve().parent.parent
TESTDATA = ROOT / "testdata"
XINSPECT = os.path.abspath(os.environ.get("XINSPECT", ROOT / "build/bin/xinspect"))
APPLE = "arm64-apple-darwin20.0.0-"  # prefix of conda-forge's ld64 and cctools, which link for x86-64 too

# Set when the program is built for another system, and XINSPECT is a launcher that starts it under QEMU or Wine.
EMULATOR = os.environ.get("XINSPECT_EMULATOR")
WINDOWS = EMULATOR == "wine"
LIST_SEPARATOR = ";" if WINDOWS else ":"
# Set when it is built with AddressSanitizer, which is slow and reserves terabytes of addresses.
SANITIZED = os.environ.get("XINSPECT_SANITIZED")
SLOWDOWN = 10 if EMULATOR or SANITIZED else 1

# Each start takes about ten times as long there, so a test that tries many like cases takes only every few.
STRIDE = 6 if EMULATOR else 1

# Before a command, this makes permissions bind root too.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"] * (os.getuid() == 0)

for variable in "DEBUGINFOD_URLS", "_NT_SYMBOL_PATH", "XINSPECT_SYMBOL_SERVERS", "XINSPECT_DEBUG_DIRS":
    os.environ.pop(variable, None)


def not_on_windows(reason):
    """Marks a test of something that Windows does not have."""
    return pytest.mark.skipif(WINDOWS, reason=reason)


def need(*tools):
    """Skip the test unless every tool is on PATH. With XINSPECT_NO_SKIPS, as in CI, fail instead."""
    for tool in tools:
        if not shutil.which(tool):
            missing(f"{tool} is not installed")


def missing(reason):
    (pytest.fail if os.environ.get("XINSPECT_NO_SKIPS") else pytest.skip)(reason)


def need_permissions(folder):
    """Skip the test unless a mode can keep a command that starts with UNPRIVILEGED out of `folder`."""
    mode = folder.stat().st_mode
    folder.chmod(0)
    binds = subprocess.run([*UNPRIVILEGED, "test", "!", "-r", folder]).returncode == 0
    folder.chmod(mode)
    if not binds:
        pytest.skip("permissions do not bind this user")


def need_llvm(release):
    if LLVM_RELEASE < release:
        missing(f"this needs LLVM {release}, and the newest here is {LLVM_RELEASE}")


def run(*command, **options):
    options.setdefault("timeout", 120)
    options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
    if options.setdefault("text", True):
        options.setdefault("errors", "surrogateescape")
    return subprocess.run([str(word) for word in command], capture_output=True, **options)


def tool(*command, **options):
    """Run a toolchain program that must succeed, and return its output."""
    need(str(command[0]), *["ld.gold"] * ("-fuse-ld=gold" in command))
    result = run(*command, **options)
    assert result.returncode == 0, f"{shlex.join(map(str, command))}\n{result.stderr}"
    return result.stdout


def build(folder, files, *commands):
    """Write `files` ({name: text}) into `folder`, and run each command there. No shell is involved."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    for command in commands:
        tool(*shlex.split(command), cwd=folder)


def xinspect(*arguments, **options):
    return run(XINSPECT, *arguments, **options)


def report(subcommand, *arguments, status=0, **options):
    """The JSON document of a report, after checking its exit status."""
    result = xinspect(subcommand, "--json", *arguments, **options)
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)


def hex_lines(addresses):
    return "".join(f"{address:#x}\n" if isinstance(address, int) else f"{address}\n" for address in addresses)


def symbolize(binary, addresses, *flags, **options):
    """One JSON answer for each address."""
    result = xinspect("symbolize", "--json", *flags, binary, input=hex_lines(addresses), **options)
    assert result.returncode in (0, 1), result.stderr
    answers = [json.loads(line) for line in result.stdout.splitlines()]
    assert len(answers) == len(addresses)
    return answers


def base_name(path):
    return re.split(r"[/\\]", path)[-1] if path else None


def frames(answer):
    """[(function, file's base name, line)], innermost first."""
    return [(frame["function"], base_name(frame["file"]), frame["line"]) for frame in answer["frames"]]


def symbols(binary, *flags):
    """{name: address}, by llvm-nm."""
    rows = (line.split(" ", 2) for line in tool("llvm-nm-22", "--defined-only", *flags, binary).splitlines())
    return {row[2]: int(row[0], 16) for row in rows if len(row) == 3}


def marked_line(source, mark):
    """The number of the line that holds `@mark`, so that expected lines come from the source text."""
    text = source.read_text() if isinstance(source, Path) else source
    (number,) = [n for n, line in enumerate(text.splitlines(), 1) if re.search(rf"@{mark}\b", line)]
    return number


# 64 no-ops in C: an address 40 bytes into a function that starts with PAD is on that line.
PAD = '__asm__ volatile(".rept 64\\nnop\\n.endr");'
