"""The files that the benchmark reads, each made once in a cache folder."""

import json
import os
import random
import re
import shutil
import subprocess
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "xinspect-benchmark"
DEBIAN_BINARIES = {"ceph": "usr/lib/x86_64-linux-gnu/ceph/libceph-common.so.2", "ceph-osd": "usr/bin/ceph-osd",
                   "python": "usr/bin/python3.11"}

# One unit of the made-up programs. Each copy of its object has this mark replaced by the copy's own number.
MARK = "u00000"
UNIT = f"""
template <int N> inline int mix(int x) {{ return x & N ? mix<N - 1>(x * 3 + N) : x ^ N; }}
template <> inline int mix<0>(int x) {{ return x; }}
template <int N> __attribute__((noinline)) int shared(int x) {{ return mix<N>(x); }}
namespace {MARK} {{
volatile int sink;
""" + "".join(f"int step{n}(int x) {{ sink = mix<{3 + n % 4}>(x); return shared<{n}>(x + sink); }}\n"
              for n in range(24)) + f"""}}
#ifndef __APPLE__
__attribute__((used, retain, section("table"))) auto* entry_{MARK} = &{MARK}::step1;
#endif
"""
MAIN = """
#ifdef __APPLE__
int main() {}
#else
extern char __start_table[], __stop_table[];
int main() { return __stop_table - __start_table; }
#endif
"""


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=cwd).stdout


def sample_code(binary: Path, count: int, seed: int) -> list[int]:
    """Addresses drawn evenly from the main code section."""
    row = re.search(r" (?:\.|__)text +(\w+) (\w+)", output_of("llvm-objdump-22", "-h", binary))
    assert row, f"{binary} has no code"
    generator = random.Random(seed)
    return [int(row[2], 16) + generator.randrange(int(row[1], 16)) for _ in range(count)]


def debian_files(name: str) -> tuple[Path, Path]:
    """A binary and its debug file. ceph's daemon is only unpacked, since installing it would set up a service."""
    root = CACHE / "ceph-osd" if name == "ceph-osd" else Path("/")
    binary = root / DEBIAN_BINARIES[name]
    if not binary.exists():
        root.mkdir(parents=True, exist_ok=True)
        output_of("apt-get", "download", "-qq", "ceph-osd", "ceph-osd-dbg", cwd=root)
        for package in root.glob("*.deb"):
            output_of("dpkg-deb", "--extract", package, root)
            package.unlink()
    build_id = output_of("readelf", "-n", binary).partition("Build ID: ")[2].split()[0]
    return binary, root / f"usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"


def debian_debug_file(name: str, is_packed: bool) -> Path:
    """A copy with no build ID, so that no tool swaps it for the installed, packed original."""
    copy = CACHE / f"{name}.{'zlib' if is_packed else 'plain'}"
    if not copy.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        output_of("objcopy", "-R", ".note.gnu.build-id", *([] if is_packed else ["--decompress-debug-sections"]),
                  debian_files(name)[1], copy)
    return copy


def windows_python() -> Path | None:
    """CPython as MSVC built it, with its PDB. None without micromamba."""
    prefix = CACHE / "windows"
    if not prefix.exists() and shutil.which("micromamba"):
        output_of("micromamba", "create", "-q", "-y", "-p", prefix, "-c", "conda-forge", "--platform", "win-64",
                  "--no-deps", "python=3.12")
    if not prefix.exists():
        return None
    if not (CACHE / "python312.pdb").exists():
        # Installing rewrites paths inside the PDB, which can damage it, so the files come from the package itself.
        package = json.loads(next(prefix.glob("conda-meta/python-3*.json")).read_text())["extracted_package_dir"]
        for name in "python312.dll", "python312.pdb":
            shutil.copy(Path(package) / name, CACHE)
    return CACHE / "python312.dll"


def image_base(binary: Path) -> int:
    return int(output_of("llvm-objdump-22", "-p", binary).partition("ImageBase")[2].split()[0], 16)


def rust_peer(name: str) -> Path:
    """The command for one of the libraries in `peers`. It is not there without cargo."""
    folder = CACHE / "peers"
    program = folder / "target/release" / name
    if not program.exists() and shutil.which("cargo"):
        shutil.copytree(Path(__file__).with_name("peers"), folder, dirs_exist_ok=True)
        output_of("cargo", "build", "--quiet", "--release", cwd=folder)
    return program


def objects(target: str, count: int) -> list[Path]:
    """A main object and `count` copies of UNIT, listed in `objects.txt` beside them too."""
    folder = CACHE / f"{target}-{count}"
    paths = [folder / "main.o"] + [folder / f"u{number:05}.o" for number in range(1, count + 1)]
    if not (folder / "objects.txt").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in ("main", MAIN), (MARK, UNIT):
            (folder / f"{name}.cpp").write_text(text)
            output_of("clang-22", f"--target={target}", "-g", "-O2", "-ffunction-sections", "-fno-exceptions", "-mllvm",
                      "-accel-tables=Disable", "-c", f"{name}.cpp", cwd=folder)
        original = (folder / f"{MARK}.o").read_bytes()
        for path in paths[1:]:
            path.write_bytes(original.replace(MARK.encode(), path.stem.encode()))
        (folder / "objects.txt").write_text("".join(f"{path}\n" for path in paths))
    return paths


def mach_o_link(count: int) -> list[str | Path]:
    listing = objects("arm64-apple-macos11", count)[0].with_name("objects.txt")
    return ["ld64.lld-22", "-arch", "arm64", "-platform_version", "macos", "11.0", "11.0", "-filelist", listing]


def mach_o_program(count: int, with_dsym: bool) -> Path:
    """Each is in a folder of its own, since a dSYM is found by its UUID whatever it is called."""
    program = CACHE / f"{'dsym' if with_dsym else 'map'}-{count}" / "program"
    if not program.exists():
        program.parent.mkdir(parents=True, exist_ok=True)
        output_of(*mach_o_link(count), "-o", program)
        if with_dsym:
            output_of("dsymutil-22", program)
    return program
