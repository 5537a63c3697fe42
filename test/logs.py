"""What the tests of `symbolize --log` share: running it, reading its frames, and the ways in which logs are pasted."""

import re
import tempfile

from stand_ins import LOGS, SYMBOLS, line_of
from support import WINDOWS, xinspect

STACK = ["peek", "use", "outer", "main"]


def log(name):
    return (LOGS / name).read_text()


def rewrite(text, *flags, symbols=SYMBOLS, cwd=LOGS):
    """Bytes go in and out untouched, so that line endings can be checked."""
    folder = ["--debug-dir", symbols] if symbols else []
    with tempfile.TemporaryFile() as file:
        file.write(text.encode())
        file.seek(0)
        # Wine cannot say whether a Unix pipe has more to read, so a long log would seem to pause.
        given = {"stdin": file} if WINDOWS else {"input": text.encode()}
        result = xinspect("symbolize", "--log", "-", *folder, *flags, text=False, cwd=cwd, **given)
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    assert result.returncode in (0, 1), result.stderr
    return result


def named(text):
    """The function of each line that points into crash.c, after checking its line against the source."""
    found = []
    for line in text.splitlines():
        if number := re.search(r"crash\.c:(\d+)", line):
            (function,) = re.findall(r"\b(peek|use|outer|main|counter)\b", line)[-1:]
            assert int(number[1]) == line_of(function), line
            found.append(function)
    return found


def each_line(pattern):
    return lambda text: "".join(pattern.format(line) + "\n" for line in text.splitlines())


PASTES = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "timestamps": each_line("2026-12-25T10:00:01.25Z {}"),
    "syslog": each_line("Dec 25 10:00:01 host app[12]: {}"),
    "logcat": each_line("12-25 10:00:01.250  4242  4243 F DEBUG   : {}"),
    "compose": each_line("web #1  | {}"),
    "quoted": each_line("> {}"),
    "indented": each_line("    {}  "),
    "colour": each_line("\033[1;31m{}\033[0m"),
    "blank lines": each_line("{}\n"),
    "text around": lambda text: "It crashed {again} at 0x10, see below:\n\n```\n" + text + "```\nThanks!",
}
