"""Gives a package the notices of its libraries, taken from the packages that those came from.

    notices.py PREFIX conda ENVIRONMENT PACKAGE [FILE...]
    notices.py PREFIX debian PACKAGE [FILE...]
    notices.py PREFIX source NAME FOLDER [FILE...]     a source package of Debian's, unpacked in FOLDER
    notices.py PREFIX check

A FILE is the name of a shared library that PREFIX bundles. With none, the library is built into xinspect. The texts go
in share/doc/xinspect/licenses/NAME, and index.tsv there has a line for each: name, version, licence and files.
"""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

NOTICES = Path("share/doc/xinspect/licenses")
COMMON_LICENSES = Path("/usr/share/common-licenses")
BUILT_IN = "(built in)"
OUR_FILES = re.compile(r"xinspect(\.exe)?|(llvm-)?(addr2line|symbolizer|atos)(\.exe)?|(lib)?inspect[-.].*")


def add(prefix: Path, name: str, version: str, licence: str, texts: Sequence[Path], files: Sequence[str]) -> Path:
    """`texts` are files and folders. Debian's copyright files only point at the common licences, so those come too."""
    if not texts:
        sys.exit(f"{name} has no licence text")
    folder = prefix / NOTICES / name
    folder.mkdir(parents=True, exist_ok=True)
    for text in texts:
        if text.is_dir():
            shutil.copytree(text, folder, dirs_exist_ok=True)
            continue
        shutil.copyfile(text, folder / text.name)
        for common in set(re.findall(r"common-licenses/([\w.-]*\w)", text.read_text(errors="replace"))):
            # Some spell GPL-2 as GPL-2.0, though Apache-2.0 is right.
            found = next(filter(Path.exists, (COMMON_LICENSES / common, COMMON_LICENSES / common.removesuffix(".0"))))
            shutil.copyfile(found, folder / found.name)
    with open(prefix / NOTICES / "index.tsv", "a") as index:
        print(name, version, licence, " ".join(files) or BUILT_IN, sep="\t", file=index)
    return folder


def conda_records(environment: Path) -> list[dict[str, Any]]:
    return [json.loads(path.read_text()) for path in sorted(environment.glob("conda-meta/*.json"))]


def add_conda(prefix: Path, environment: Path, package: str, files: Sequence[str] = ()) -> None:
    (record,) = [each for each in conda_records(environment) if each["name"] == package]
    info = Path(record["extracted_package_dir"]) / "info"
    if not info.is_dir():
        sys.exit(f"micromamba's cache no longer has {package}; delete {environment} to install it again")
    licence = record["license"]
    texts = list(info.glob("licenses"))
    if "GCC-exception" in licence:
        texts += [*environment.glob("share/licenses/*/RUNTIME.LIBRARY.EXCEPTION"), COMMON_LICENSES / "GPL-3"]
    folder = add(prefix, package, record["version"], licence, texts, files)
    # Whoever gets a copy of such a library has a right to its source. The recipe has its address, checksum and patches.
    if files and "GPL" in licence:
        shutil.copytree(info / "recipe", folder / "recipe", dirs_exist_ok=True)


def add_debian(prefix: Path, package: str, files: Sequence[str] = ()) -> None:
    version = subprocess.check_output(["dpkg-query", "-W", "-f", "${Version}", package], text=True)
    # A crate keeps the licence of code that it vendors, such as Swift's demangler, beside that code.
    installed = subprocess.check_output(["dpkg-query", "--listfiles", package], text=True).splitlines()
    vendored = [Path(path) for path in installed if re.search(r"/vendor/[^/]+/LICENSE[^/]*$", path)]
    add(prefix, package, version, "see copyright", [Path("/usr/share/doc", package, "copyright"), *vendored], files)


def add_source(prefix: Path, name: str, source: Path, files: Sequence[str] = ()) -> None:
    # The changelog starts `NAME (VERSION) SUITE`.
    version = (source / "debian/changelog").read_text(errors="replace").split()[1].strip("()")
    texts = [path for pattern in ("COPYING*", "LICENSE*", f"{name}/COPYING*") for path in source.glob(pattern)]
    add(prefix, name, version, "see copyright", [source / "debian/copyright", *filter(Path.is_file, texts)], files)


def is_binary(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with open(path, "rb") as file:
        return file.read(4).startswith((b"\x7fELF", b"MZ"))


def files_without_notice(prefix: Path) -> list[str]:
    covered = set()
    for line in (prefix / NOTICES / "index.tsv").read_text().splitlines():
        name, _, _, files = line.split("\t")
        if any(path.is_file() and path.stat().st_size for path in (prefix / NOTICES / name).rglob("*")):
            covered.update(files.split())
    names = {path.name for path in prefix.rglob("*") if is_binary(path)}
    return sorted(name for name in names - covered if not OUR_FILES.fullmatch(name))


def check(prefix: Path) -> None:
    if names := files_without_notice(prefix):
        sys.exit(f"{prefix} has no notice for {', '.join(names)}")


def main() -> None:
    match sys.argv[1:]:
        case [prefix, "conda", environment, package, *files]:
            add_conda(Path(prefix), Path(environment), package, files)
        case [prefix, "debian", package, *files]:
            add_debian(Path(prefix), package, files)
        case [prefix, "source", name, folder, *files]:
            add_source(Path(prefix), name, Path(folder), files)
        case [prefix, "check"]:
            check(Path(prefix))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
