import os
from collections import Counter
from pathlib import Path

import pytest

import llvm_tools

pytest.register_assert_rewrite("support", "logs")

from support import STRIDE  # noqa: E402
from web_servers import cache, server  # noqa: E402, F401


@pytest.fixture(scope="session", autouse=True)
def newest_llvm(tmp_path_factory):
    llvm_tools.link_tools(tmp_path_factory.mktemp("llvm"))


@pytest.fixture
def saved(tmp_path):
    """Writes a dump, and gives its path."""
    def save(contents):
        (tmp_path / "dump").write_bytes(contents)
        return tmp_path / "dump"
    return save


def pytest_terminal_summary(terminalreporter):
    """`tools/test.sh --all` runs the skipped tests again, with more tools."""
    if path := os.environ.get("XINSPECT_SKIP_LIST"):
        Path(path).write_text("".join(f"{each.nodeid}\n" for each in terminalreporter.stats.get("skipped", [])))


def pytest_collection_modifyitems(config, items):
    """Under an emulator each start is slow, so every test runs, but with only a sample of its sets of parameters."""
    seen = Counter()
    kept, dropped = [], []
    for item in items:
        (dropped if seen[item.function] % STRIDE else kept).append(item)
        seen[item.function] += 1
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept
