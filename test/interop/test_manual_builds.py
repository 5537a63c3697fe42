"""The manual's examples that need a compiler or another tool. test/cli/test_manual.py runs the others."""

import pytest

from examples import blocks_of, check_session, sessions
from support import ROOT, tool

SESSIONS = sessions(with_tools=True)


@pytest.mark.parametrize("name", SESSIONS)
def test_each_example_gives_its_output(name, tmp_path, server, cache):
    check_session(SESSIONS[name], tmp_path, server)


def test_the_log_format_in_contributing_compiles(tmp_path):
    (block,) = [block for block in blocks_of(ROOT / "CONTRIBUTING.md") if block.language == "cpp"]
    (tmp_path / "format.cpp").write_text(block.text)
    tool("g++", "-std=c++20", "-fsyntax-only", *(f"-I{ROOT / name}" for name in ("", "include", "libinspect")),
         tmp_path / "format.cpp")
