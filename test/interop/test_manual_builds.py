"""The manual's examples that need a compiler or another tool. test/cli/test_manual.py runs the others."""

import pytest

from examples import blocks_of, check_session, sessions
from support import ROOT, tool

SESSIONS = sessions(with_tools=True)


@pytest.mark.parametrize("name", SESSIONS)
def test_each_example_gives_its_output(name, tmp_path, server, cache):
    check_session(SESSIONS[name], tmp_path, server)


def test_the_code_in_contributing_compiles(tmp_path):
    texts = [block.text for block in blocks_of(ROOT / "CONTRIBUTING.md") if block.language == "cpp"]
    assert len(texts) == 2
    (tmp_path / "both.cpp").write_text("".join(texts))
    tool("g++", "-std=c++20", "-fsyntax-only", *(f"-I{ROOT / name}" for name in ("", "include", "libinspect")),
         tmp_path / "both.cpp")
