"""make_wheel.py PREFIX VERSION FOLDER: makes a wheel in FOLDER from the files of the Linux tarball.

pip lays the wheel's scripts and data out as the tarball is laid out. So the program itself goes on PATH, with no Python
before it, and finds its libraries as it does there.
"""

import base64
import hashlib
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

from bundle import UNWINDER
from notices import NOTICES

TAG = "py3-none-manylinux_2_28_x86_64"
WHEEL = f"Wheel-Version: 1.0\nGenerator: xinspect\nRoot-Is-Purelib: false\nTag: {TAG}\n"
METADATA = """Metadata-Version: 2.1
Name: xinspect
Version: {version}
Summary: Symbolizer and linker diagnostics for Mach-O, ELF and PE
Requires-Python: >=3.9
Description-Content-Type: text/markdown

{readme}"""


def files_under(folder: Path, name: str) -> Iterator[tuple[str, Path]]:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not path.is_symlink():
            yield f"{name}/{path.relative_to(folder)}", path


def contents(prefix: Path, stem: str) -> Iterator[tuple[str, Path]]:
    (package,) = prefix.glob("lib/python3*/*-packages/xinspect")
    yield from files_under(package, "xinspect")
    yield f"{stem}.data/scripts/xinspect", prefix / "bin/xinspect"
    (library,) = prefix.glob("lib/libinspect.so.?")
    # `pip install --target` drops what a wheel has for `lib`.
    yield f"{stem}.data/data/libexec/{library.name}", library
    # manylinux promises an unwinder, and the other modules of the process must get that one.
    libraries = files_under(prefix / "libexec/xinspect/lib", f"{stem}.data/data/libexec/xinspect/lib")
    yield from ((name, path) for name, path in libraries if path.name != UNWINDER)
    yield from files_under(prefix / "share/man", f"{stem}.data/data/share/man")
    yield from files_under(prefix / NOTICES, f"{stem}.data/data/{NOTICES}")


def write(wheel: zipfile.ZipFile, name: str, data: bytes) -> str:
    """Returns the file's line of RECORD."""
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (0o100755 if "/scripts/" in name else 0o100644) << 16
    wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f'"{name}",sha256={digest},{len(data)}\n'


def main() -> None:
    prefix, version, folder = Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])
    stem = f"xinspect-{version}"
    metadata = METADATA.format(version=version, readme=(prefix / "share/doc/xinspect/README.md").read_text("utf-8"))
    with zipfile.ZipFile(folder / f"{stem}-{TAG}.whl", "w") as wheel:
        record = [write(wheel, name, path.read_bytes()) for name, path in contents(prefix, stem)]
        record.append(write(wheel, f"{stem}.dist-info/METADATA", metadata.encode()))
        record.append(write(wheel, f"{stem}.dist-info/WHEEL", WHEEL.encode()))
        write(wheel, f"{stem}.dist-info/RECORD", "".join([*record, f"{stem}.dist-info/RECORD,,\n"]).encode())


if __name__ == "__main__":
    main()
