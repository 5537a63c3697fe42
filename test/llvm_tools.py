"""Tests call LLVM's tools by Debian's names for release 22, such as `clang-22`, since the plain names are older.

Where the newest release is another, links under those names lead to it. XINSPECT_LLVM chooses a release.
GCC knows lld only as `ld.lld`, so that name gets a link too where the older lld is not installed.
"""

import os
import shutil
from pathlib import Path

NAMED_RELEASE = 22
_INSTALLED = [int(path.name.split("-")[1]) for path in Path("/usr/bin").glob("clang-[0-9][0-9]")]
LLVM_RELEASE = int(os.environ.get("XINSPECT_LLVM") or max(_INSTALLED, default=NAMED_RELEASE))


def link_tools(folder):
    """Makes the links in `folder`, and puts it on PATH."""
    for tool in Path("/usr/bin").glob(f"*-{LLVM_RELEASE}"):
        if LLVM_RELEASE != NAMED_RELEASE and tool.resolve().is_relative_to(f"/usr/lib/llvm-{LLVM_RELEASE}"):
            (folder / f"{tool.name.rpartition('-')[0]}-{NAMED_RELEASE}").symlink_to(tool)
    if not shutil.which("ld.lld") and (lld := shutil.which(f"ld.lld-{LLVM_RELEASE}")):
        (folder / "ld.lld").symlink_to(lld)
    os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"
