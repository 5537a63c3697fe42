"""bundle.py PREFIX ENVIRONMENT SOURCES LLVM_RELEASE: gives a Linux installation its libraries and their notices."""

import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import notices

ON_DEMAND = ["archive", "capstone", "crypto", "curl", "dwarf", "lz4", "lzma", "yaml", "zstd"]
GLIBC = re.compile(r"(ld-linux-x86-64|lib(c|dl|m|pthread|rt))\.so\.\d")

# An exception passes from libinspect to a C++ client only if both use one unwinder. So this keeps its name, and the
# loader takes the bundled copy only where the process has none.
UNWINDER = "libgcc_s.so.1"

BUILT_IN_FROM_CONDA = ["cli11", "fmt", "nlohmann_json", "libstdcxx-devel_linux-64", "libgcc-devel_linux-64"]
BUILT_FROM_SOURCE = {"libarchive": "libarchive", "libcurl": "curl"}


def patchelf(*arguments: object) -> list[str]:
    return subprocess.check_output(["patchelf", *map(str, arguments)], text=True).split()


def needed_by(path: Path) -> list[str]:
    return [name for name in patchelf("--print-needed", path) if not GLIBC.fullmatch(name)]


def bundled_name(soname: str) -> str:
    """As support's SharedLibrary asks for it."""
    return soname if soname == UNWINDER else f"xinspect-{soname}"


def sonames_to_bundle(libraries: Path) -> list[str]:
    sonames = [UNWINDER, *(patchelf("--print-soname", libraries / f"lib{name}.so")[0] for name in ON_DEMAND)]
    for soname in sonames:  # The list grows until it holds all that they need.
        sonames += [name for name in needed_by(libraries / soname) if name not in sonames]
    return sonames


def copy_library(library: Path, folder: Path) -> None:
    copy = folder / bundled_name(library.name)
    shutil.copyfile(library, copy)
    subprocess.run(["strip", "--strip-unneeded", copy], check=True)
    # patchelf makes one kind of change at a time. The old path goes first, so that its text is overwritten.
    patchelf("--remove-rpath", copy)
    patchelf("--set-soname", copy.name, copy)
    if needed := needed_by(copy):
        patchelf(*(word for name in needed for word in ("--replace-needed", name, bundled_name(name))), copy)
        # Unlike RUNPATH, RPATH comes before the user's LD_LIBRARY_PATH.
        patchelf("--force-rpath", "--set-rpath", "$ORIGIN", copy)


def add_notices(prefix: Path, environment: Path, sources: Path, llvm_release: str, sonames: list[str]) -> None:
    owners = {file: record["name"] for record in notices.conda_records(environment) for file in record["files"]}
    from_conda = defaultdict(list)
    for soname in sonames:
        if source := BUILT_FROM_SOURCE.get(soname.split(".")[0]):
            notices.add_source(prefix, source, sources / source / "source", [bundled_name(soname)])
        else:
            from_conda[owners[f"lib/{soname}"]].append(bundled_name(soname))
    for package in *from_conda, *BUILT_IN_FROM_CONDA:
        notices.add_conda(prefix, environment, package, from_conda[package])
    notices.add_source(prefix, "libiberty", sources / "libiberty/source")
    notices.add_debian(prefix, "libdeflate-dev")
    notices.add_debian(prefix, f"llvm-{llvm_release}-dev")
    notices.add_debian(prefix, "librust-symbolic-demangle-dev")


def main() -> None:
    prefix, environment, sources = map(Path, sys.argv[1:4])
    folder = prefix / "libexec/xinspect/lib"
    folder.mkdir()
    sonames = sonames_to_bundle(environment / "lib")
    for soname in sonames:
        copy_library(environment / "lib" / soname, folder)
    add_notices(prefix, environment, sources, sys.argv[4], sonames)
    notices.check(prefix)


if __name__ == "__main__":
    main()
