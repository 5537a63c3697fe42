"""What the tests of the search share: one program, each way to build it, and the questions to ask of it."""

from support import TESTDATA, build, frames, marked_line, report, symbolize, symbols

HOMES = TESTDATA / "homes"
SOURCE = (HOMES / "greet.c").read_text()
INLINED = [("shout", "greet.c", marked_line(SOURCE, "store")), ("greet", "greet.c", marked_line(SOURCE, "call"))]

ELF = "gcc -g -O1 {flags} greet.c -o full"
KEEP = "objcopy --only-keep-debug full prog.debug"
LINK = "objcopy -S --add-gnu-debuglink=prog.debug full prog"
COPY = "cp full prog"
MINGW = "x86_64-w64-mingw32-"
MACHO = ["clang-22 --target=x86_64-apple-macos11 -g -O1 {flags} -c greet.c",
         "ld64.lld-22 -arch x86_64 -platform_version macos 11.0 11.0 greet.o -o full"]
DSYM = [*MACHO, "dsymutil-22 full -o prog.dSYM", "llvm-strip-22 full -o prog"]


def split(compiler, version):
    return [f"{compiler} -gdwarf-{version} -gsplit-dwarf -O1 {{flags}} -c greet.c", "gcc greet.o -o full", COPY]


# name: (kind, the file that holds the debug info, commands)
LAYOUTS = {
    "debuglink": ("debuglink", "prog.debug", [ELF, KEEP, LINK]),
    "debuglink by CRC": ("debuglink", "prog.debug", [ELF + " -Wl,--build-id=none", KEEP, LINK]),
    "PE debuglink": ("debuglink", "prog.debug", [MINGW + ELF + ".exe", "mv full.exe full", MINGW + KEEP, MINGW + LINK]),
    "dwz": ("dwz", "common", [ELF, COPY, "cp full twin", "dwz -m common prog twin"]),
    "debug_sup": ("dwz", "common", [ELF, COPY, "cp full twin", "dwz -5 -m common prog twin"]),
    "dwo 4": ("dwo", "greet.dwo", split("gcc", 4)),
    "dwo 5": ("dwo", "greet.dwo", split("gcc", 5)),
    "dwp 4": ("dwp", "prog.dwp", [*split("gcc", 4), "llvm-dwp-22 greet.dwo -o prog.dwp", "rm greet.dwo"]),
    "dwp 5": ("dwp", "prog.dwp", [*split("clang-22", 5), "llvm-dwp-22 greet.dwo -o prog.dwp", "rm greet.dwo"]),
    "dSYM": ("dsym", "prog.dSYM", DSYM),
}


def make(folder, commands, is_another_build=False):
    """Builds `prog`, and returns the address of its `greet`."""
    # The extra variable changes what dwz shares, and so the dwz file's identity.
    source = SOURCE + ("long another;\n" if is_another_build else "")
    flags = "-DANOTHER_BUILD" if is_another_build else ""
    build(folder, {"greet.c": source}, *(command.format(flags=flags) for command in commands))
    table = symbols(folder / "full")
    return table.get("greet") or table["_greet"]


def where(binary, *flags, status=0, **options):
    (item,) = report("where-is-dwarf", *flags, binary, status=status, **options)["files"]
    return item


def verdicts(item, kind):
    return [home["status"] for home in item["homes"] if home["kind"] == kind]


def home(item, kind, status):
    return next(home for home in item["homes"] if (home["kind"], home["status"]) == (kind, status))


def readers(item):
    return {reader["tool"]: reader["reads"] for reader in item["readers"]}


def answers_in_greet(binary, start, *flags, **options):
    """The answers for the first bytes of `greet`, whose address is `start`."""
    return symbolize(binary, range(start, start + 16), *flags, **options)


def has_inlined_call(answers):
    return INLINED in map(frames, answers)
