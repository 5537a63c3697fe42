"""Small programs on which symbolizers go wrong. Each `expect.json` takes its frames from the source text."""

import json
import os
import re
import shutil

import pytest

from support import ROOT, frames, need, symbolize, symbols, tool

CASES = sorted((ROOT / "test/cases/symbolize").iterdir())
OPTIONAL_TOOLS = ["go", "dwz", "xz", "x86_64-w64-mingw32-gcc"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case, tmp_path):
    script = (case / "build.sh").read_text()
    need("clang-22", *(name for name in OPTIONAL_TOOLS if re.search(rf"\b{name} ", script)))
    work = shutil.copytree(case, tmp_path / "case")
    tool("sh", "build.sh", cwd=work, env=dict(os.environ, PATH="/usr/lib/llvm-22/bin:" + os.environ["PATH"]))

    expect = json.loads((case / "expect.json").read_text())
    addresses = symbols(work / expect.get("symbols_from", expect["binary"]))
    for query in expect["queries"]:
        (answer,) = symbolize(expect["binary"], [addresses[query["address_of"]] + query["plus"]], cwd=work)
        right = [[(frame["function"], frame["file"], frame["line"]) for frame in query[key]]
                 for key in ("frames", "or_frames") if key in query]
        assert frames(answer) in right, expect["about"]
